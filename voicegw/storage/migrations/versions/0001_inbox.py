"""The inbox, chats' settings and pairing."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "inbox",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        sa.Column("key", sa.Text, nullable=False, unique=True),
        sa.Column("chat", sa.Text, nullable=False),
        sa.Column("lane", sa.Text, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("payload", sa.JSON),
        sa.Column("received_at", sa.Double, nullable=False),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.Column("holder", sa.Text),
        sa.Index("inbox_by_lane", "state", "lane", "id"),
        sa.Index("inbox_by_chat", "chat", "id"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "steps",
        sa.Column("turn_id", sa.BigInteger, sa.ForeignKey("inbox.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("result", sa.JSON, nullable=False),
    )
    op.create_table(
        "chat_settings",
        sa.Column("chat", sa.Text, primary_key=True),
        sa.Column("settings", sa.JSON, nullable=False),
    )
    op.create_table(
        "paired_users",
        sa.Column("user_id", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("is_owner", sa.Boolean, nullable=False),
    )
    op.create_table(
        "pairing_codes",
        sa.Column("digest", sa.Text, primary_key=True),
        sa.Column("makes_owner", sa.Boolean, nullable=False),
        sa.Column("expires_at", sa.Double, nullable=False),
    )
    op.create_table(
        "moved_groups",
        sa.Column("new_id", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("old_id", sa.BigInteger, nullable=False),
    )
