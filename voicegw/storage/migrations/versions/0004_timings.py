"""Replies' stage times, and the conditions that alerts follow."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    stages = ("queue", "download", "stt", "recall", "llm", "route", "tts", "encode", "send")
    op.create_table(
        "replies",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        sa.Column("chat", sa.Text, nullable=False),
        sa.Column("received_at", sa.Double, nullable=False),
        sa.Column("outcome", sa.Text, nullable=False),
        sa.Column("total_ms", sa.Double, nullable=False),
        *(sa.Column(f"{stage}_ms", sa.Double, nullable=False) for stage in stages),
        sa.Column("first_text_ms", sa.Double),
        sa.Column("first_voice_ms", sa.Double),
        *(sa.Column(name, sa.Text) for name in ("route", "stt_provider", "model", "tts_version")),
        *(sa.Column(f"{kind}_tokens", sa.Integer, nullable=False) for kind in ("prompt", "cached", "completion")),
        sa.Index("replies_by_time", "received_at", "total_ms", "outcome"),
        sa.Index("replies_by_chat", "chat", "received_at"),
    )
    op.create_table(
        "conditions",
        sa.Column("area", sa.Text, primary_key=True),
        sa.Column("subject", sa.Text, primary_key=True),
        sa.Column("problem", sa.Text),
        sa.Column("changed_at", sa.Double, nullable=False),
        sa.Column("reported_at", sa.Double, nullable=False),
        sa.Column("is_alerted", sa.Boolean, nullable=False),
        sa.Column("alerted_at", sa.Double),
        sa.Column("is_flapping", sa.Boolean, nullable=False),
    )
