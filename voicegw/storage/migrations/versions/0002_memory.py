"""History, summaries, facts and the recall index."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    _create_history()
    _create_index()
    op.create_table(
        "compressions",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        sa.Column("chat", sa.Text, nullable=False),
        sa.Column("time", sa.Double, nullable=False),
        sa.Column("duration_s", sa.Double, nullable=False),
        sa.Column("outcome", sa.Text, nullable=False),
        sa.Column("tokens_before", sa.Integer, nullable=False),
        sa.Column("tokens_after", sa.Integer, nullable=False),
        sa.Column("tokens_used", sa.Integer, nullable=False),
        sa.Column("is_backlog", sa.Boolean, nullable=False),
        sa.Column("model", sa.Text, nullable=False),
        sa.Index("compressions_by_chat", "chat", "time"),
        sa.Index("compressions_by_time", "time"),
    )


def _create_history() -> None:
    op.create_table(
        "histories",
        sa.Column("chat", sa.Text, primary_key=True),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("conversation", sa.Integer, nullable=False),
        sa.Column("turn_count", sa.Integer, nullable=False),
        sa.Column("indexed_count", sa.Integer, nullable=False),
        sa.Column("word_count", sa.BigInteger, nullable=False),
        sa.Column("last_fact_id", sa.Integer, nullable=False),
    )
    op.create_table(
        "conversations",
        sa.Column("chat", sa.Text, primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("first_seq", sa.Integer, nullable=False),
        sa.Column("window_start", sa.Integer, nullable=False),
        sa.Column("summary", sa.Text, nullable=False),
        sa.Column("summarised_to", sa.Integer, nullable=False),
        sa.Column("backlog", sa.JSON, nullable=False),
        sa.Column("left_at", sa.Double),
        sa.Column("failures", sa.Integer, nullable=False),
        sa.Column("retry_at", sa.Double, nullable=False),
        sa.Column("lease_holder", sa.Text),
        sa.Column("lease_until", sa.Double, nullable=False),
    )
    has_key = sa.text("key IS NOT NULL")
    op.create_table(
        "turns",
        sa.Column("chat", sa.Text, primary_key=True),
        sa.Column("seq", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("conversation", sa.Integer, nullable=False),
        sa.Column("place", sa.Text, nullable=False),
        sa.Column("sitting", sa.Integer, nullable=False),
        sa.Column("role", sa.Text, nullable=False),
        sa.Column("time", sa.Double, nullable=False),
        sa.Column("speaker", sa.Text),
        sa.Column("key", sa.Text),
        sa.Column("source_id", sa.JSON),
        sa.Column("tool_call_id", sa.Text),
        sa.Column("tool_calls", sa.JSON),
        sa.Column("text", sa.Text, nullable=False),
        sa.Index("turns_in_thread", "chat", "conversation", "place", "seq"),
        sa.Index("turns_by_time", "chat", "time", "seq"),
        sa.Index("turns_by_key", "chat", "key", unique=True, sqlite_where=has_key, postgresql_where=has_key),
    )
    op.create_table(
        "facts",
        sa.Column("chat", sa.Text, primary_key=True),
        sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("text", sa.Text, nullable=False),
    )


def _create_index() -> None:
    op.create_table(
        "terms",
        sa.Column("chat", sa.Text, primary_key=True),
        sa.Column("term", sa.Text, primary_key=True),
        sa.Column("turn_count", sa.Integer, nullable=False),
        sa.Column("newest", sa.LargeBinary, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "postings",
        sa.Column("chat", sa.Text, primary_key=True),
        sa.Column("term", sa.Text, primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("block", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "embeddings",
        sa.Column("chat", sa.Text, primary_key=True),
        sa.Column("model", sa.Text, primary_key=True),
        sa.Column("first_seq", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("turn_count", sa.Integer, nullable=False),
        sa.Column("vectors", sa.LargeBinary, nullable=False),
    )
