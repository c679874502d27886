"""Reminders, changes that wait for a button, and the changes that were begun."""

from sqlalchemy import JSON, BigInteger, Column, Double, Index, Table, Text

from voicegw.storage.tables.base import RowId, metadata

reminders = Table(
    "reminders",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("chat", Text, nullable=False),
    Column("user_id", BigInteger),
    Column("text", Text, nullable=False),
    Column("due_at", Double, nullable=False),
    Column("repeat", Text),
    Column("first_local", Text, nullable=False),  # the wall time that repeats count from, in ISO 8601 with no zone
    Index("reminders_by_due_at", "due_at"),
    Index("reminders_by_chat", "chat"),
    sqlite_autoincrement=True,  # an old button or tool result must never name a newer reminder
)

approvals = Table(
    "approvals",
    metadata,
    Column("id", Text, primary_key=True),
    Column("chat", Text, nullable=False),
    Column("user_id", BigInteger),
    Column("waiting", JSON, nullable=False),
    Column("expires_at", Double, nullable=False),
    Column("claimed_by", Text),  # the key of the button press that used it
    Index("approvals_by_expiry", "expires_at"),
)

tool_runs = Table(
    "tool_runs",
    metadata,
    Column("key", Text, primary_key=True),
    Column("chat", Text, nullable=False),
    Column("begun_at", Double, nullable=False),
    Index("tool_runs_by_time", "begun_at"),
)
