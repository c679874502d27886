"""Everything said in each chat, its summaries and facts, and the index that recalls it."""

from sqlalchemy import JSON, BigInteger, Boolean, Column, Double, Index, Integer, LargeBinary, Table, Text, text

from voicegw.storage.tables.base import RowId, metadata

# Writers update a chat's row first, which puts them in order on PostgreSQL.
histories = Table(
    "histories",
    metadata,
    Column("chat", Text, primary_key=True),
    Column("created_at", Double, nullable=False),  # tells a history from an erased one of the same chat
    Column("conversation", Integer, nullable=False),  # the current one
    Column("turn_count", Integer, nullable=False),
    Column("indexed_count", Integer, nullable=False),
    Column("word_count", BigInteger, nullable=False),  # in the indexed turns
    Column("last_fact_id", Integer, nullable=False),
)

# What lies between one /new and the next.
conversations = Table(
    "conversations",
    metadata,
    Column("chat", Text, primary_key=True),
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("first_seq", Integer, nullable=False),
    Column("window_start", Integer, nullable=False),  # prompts hold the turns from here on
    Column("summary", Text, nullable=False),
    Column("summarised_to", Integer, nullable=False),  # earlier turns are in the summary or the backlog
    Column("backlog", JSON, nullable=False),  # [start, end) ranges of turns, oldest first
    Column("left_at", Double),
    Column("failures", Integer, nullable=False),  # of compression, in a row
    Column("retry_at", Double, nullable=False),
    Column("lease_holder", Text),
    Column("lease_until", Double, nullable=False),
)

turns = Table(
    "turns",
    metadata,
    Column("chat", Text, primary_key=True),
    Column("seq", Integer, primary_key=True, autoincrement=False),  # 0, 1, 2... within the chat
    Column("conversation", Integer, nullable=False),
    Column("place", Text, nullable=False),  # see voicegw.memory.entries.Place
    Column("sitting", Integer, nullable=False),  # the seq that began this stretch of talk
    Column("role", Text, nullable=False),
    Column("time", Double, nullable=False),
    Column("speaker", Text),
    Column("key", Text),  # on the first turn of each recorded exchange
    Column("source_id", JSON(none_as_null=True)),  # from an imported file
    Column("tool_call_id", Text),
    Column("tool_calls", JSON(none_as_null=True)),
    Column("text", Text, nullable=False),
    Index("turns_in_thread", "chat", "conversation", "place", "seq"),
    Index("turns_by_time", "chat", "time", "seq"),
    Index(
        "turns_by_key",
        "chat",
        "key",
        unique=True,
        sqlite_where=text("key IS NOT NULL"),
        postgresql_where=text("key IS NOT NULL"),
    ),
)

facts = Table(
    "facts",
    metadata,
    Column("chat", Text, primary_key=True),
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("text", Text, nullable=False),
)

# A term's newest postings live in its row; older ones move to `postings` in blocks that never change.
terms = Table(
    "terms",
    metadata,
    Column("chat", Text, primary_key=True),
    Column("term", Text, primary_key=True),
    Column("turn_count", Integer, nullable=False),
    Column("newest", LargeBinary, nullable=False),
    sqlite_with_rowid=False,
)

postings = Table(
    "postings",
    metadata,
    Column("chat", Text, primary_key=True),
    Column("term", Text, primary_key=True),
    Column("position", Integer, primary_key=True, autoincrement=False),  # how many postings come before the block
    Column("block", LargeBinary, nullable=False),
)

embeddings = Table(
    "embeddings",
    metadata,
    Column("chat", Text, primary_key=True),
    Column("model", Text, primary_key=True),
    Column("first_seq", Integer, primary_key=True, autoincrement=False),
    Column("turn_count", Integer, nullable=False),
    Column("vectors", LargeBinary, nullable=False),
)

compressions = Table(
    "compressions",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("chat", Text, nullable=False),
    Column("time", Double, nullable=False),
    Column("duration_s", Double, nullable=False),
    Column("outcome", Text, nullable=False),  # ok, timeout, error, empty or no_gain
    Column("tokens_before", Integer, nullable=False),  # the old summary and the turns to fold into it
    Column("tokens_after", Integer, nullable=False),
    Column("tokens_used", Integer, nullable=False),  # by the call
    Column("is_backlog", Boolean, nullable=False),
    Column("model", Text, nullable=False),
    Index("compressions_by_chat", "chat", "time"),
    Index("compressions_by_time", "time"),
)
