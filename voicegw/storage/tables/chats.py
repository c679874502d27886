"""Chats' settings, and who may use the bot."""

from sqlalchemy import JSON, BigInteger, Boolean, Column, Double, Table, Text

from voicegw.storage.tables.base import metadata

chat_settings = Table(
    "chat_settings",
    metadata,
    Column("chat", Text, primary_key=True),
    Column("settings", JSON, nullable=False),
)

paired_users = Table(
    "paired_users",
    metadata,
    Column("user_id", BigInteger, primary_key=True, autoincrement=False),
    Column("name", Text, nullable=False),
    Column("is_owner", Boolean, nullable=False),
)

pairing_codes = Table(
    "pairing_codes",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("makes_owner", Boolean, nullable=False),
    Column("expires_at", Double, nullable=False),
)

# Groups that Telegram gave a new id when they became supergroups.
moved_groups = Table(
    "moved_groups",
    metadata,
    Column("new_id", BigInteger, primary_key=True, autoincrement=False),
    Column("old_id", BigInteger, nullable=False),
)
