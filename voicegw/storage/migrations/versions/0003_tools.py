"""Reminders, approvals and the record of begun tool runs."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "reminders",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        sa.Column("chat", sa.Text, nullable=False),
        sa.Column("user_id", sa.BigInteger),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("due_at", sa.Double, nullable=False),
        sa.Column("repeat", sa.Text),
        sa.Column("first_local", sa.Text, nullable=False),
        sa.Index("reminders_by_due_at", "due_at"),
        sa.Index("reminders_by_chat", "chat"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "approvals",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("chat", sa.Text, nullable=False),
        sa.Column("user_id", sa.BigInteger),
        sa.Column("waiting", sa.JSON, nullable=False),
        sa.Column("expires_at", sa.Double, nullable=False),
        sa.Column("claimed_by", sa.Text),
        sa.Index("approvals_by_expiry", "expires_at"),
    )
    op.create_table(
        "tool_runs",
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("chat", sa.Text, nullable=False),
        sa.Column("begun_at", sa.Double, nullable=False),
        sa.Index("tool_runs_by_time", "begun_at"),
    )
