"""Reads and changes what a chat chose for itself."""

from typing import Any

from sqlalchemy import Connection, bindparam, select

from voicegw.exchange import ChatKey, ChatSettings
from voicegw.storage.database import upsert
from voicegw.storage.tables.chats import chat_settings

_CHOSEN = select(chat_settings.c.settings).where(chat_settings.c.chat == bindparam("chat"))


def read_settings(connection: Connection, chat: ChatKey) -> ChatSettings:
    return ChatSettings(**connection.scalar(_CHOSEN, {"chat": chat}) or {})


def change_settings(connection: Connection, /, chat: ChatKey, **changes: Any) -> ChatSettings:
    chosen = (connection.scalar(_CHOSEN, {"chat": chat}) or {}) | changes
    insert = upsert(connection, chat_settings).values(chat=chat, settings=chosen)
    connection.execute(insert.on_conflict_do_update(index_elements=["chat"], set_={"settings": chosen}))
    return ChatSettings(**chosen)
