"""Messages that wait for an answer, and the steps of each that are done."""

from sqlalchemy import JSON, BigInteger, Column, Double, ForeignKey, Index, Integer, Table, Text

from voicegw.storage.tables.base import RowId, metadata

inbox = Table(
    "inbox",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("key", Text, nullable=False, unique=True),  # a second delivery of one update has the same key
    Column("chat", Text, nullable=False),
    Column("lane", Text, nullable=False),  # turns of one lane run in order
    Column("state", Text, nullable=False),  # waiting, answered, done or failed
    Column("payload", JSON(none_as_null=True)),  # null for a key that is only remembered
    Column("received_at", Double, nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("holder", Text),  # the run that may send for this turn
    Index("inbox_by_lane", "state", "lane", "id"),
    Index("inbox_by_chat", "chat", "id"),
    sqlite_autoincrement=True,
)

steps = Table(
    "steps",
    metadata,
    Column("turn_id", BigInteger, ForeignKey("inbox.id", ondelete="CASCADE"), primary_key=True),
    Column("name", Text, primary_key=True),
    Column("result", JSON, nullable=False),
)
