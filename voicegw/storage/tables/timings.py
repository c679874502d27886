"""Each reply's stage times, and what is known to work or fail. Neither holds message text."""

from sqlalchemy import Boolean, Column, Double, Index, Integer, Table, Text

from voicegw.storage.tables.base import RowId, metadata

replies = Table(
    "replies",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("chat", Text, nullable=False),
    Column("received_at", Double, nullable=False),
    Column("outcome", Text, nullable=False),
    Column("total_ms", Double, nullable=False),
    Column("queue_ms", Double, nullable=False),
    Column("download_ms", Double, nullable=False),
    Column("stt_ms", Double, nullable=False),
    Column("recall_ms", Double, nullable=False),
    Column("llm_ms", Double, nullable=False),
    Column("route_ms", Double, nullable=False),
    Column("tts_ms", Double, nullable=False),
    Column("encode_ms", Double, nullable=False),
    Column("send_ms", Double, nullable=False),
    Column("first_text_ms", Double),
    Column("first_voice_ms", Double),
    Column("route", Text),
    Column("stt_provider", Text),
    Column("model", Text),
    Column("tts_version", Text),
    Column("prompt_tokens", Integer, nullable=False),
    Column("cached_tokens", Integer, nullable=False),
    Column("completion_tokens", Integer, nullable=False),
    # The extra columns let a period's counts and its slowest replies be found in the index alone.
    Index("replies_by_time", "received_at", "total_ms", "outcome"),
    Index("replies_by_chat", "chat", "received_at"),
)

conditions = Table(
    "conditions",
    metadata,
    Column("area", Text, primary_key=True),
    Column("subject", Text, primary_key=True),
    Column("problem", Text),  # NULL while it works
    Column("changed_at", Double, nullable=False),
    Column("reported_at", Double, nullable=False),
    Column("is_alerted", Boolean, nullable=False),  # the last thing the owner heard was that it fails
    Column("alerted_at", Double),  # when the owner last heard of it, either way
    Column("is_flapping", Boolean, nullable=False),
)
