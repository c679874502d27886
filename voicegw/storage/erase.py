"""Deletes a chat from every table that has a `chat` column, so that a new table cannot be forgotten."""

from sqlalchemy import Connection, Table, delete, select

from voicegw.exchange import ChatKey
from voicegw.storage.schema import every_table
from voicegw.storage.tables.inbox import inbox


def _tables_by_chat() -> list[Table]:
    """`histories` comes first: memory's writers lock its row, so none can add rows behind the later deletes."""
    tables = [table for table in reversed(every_table().sorted_tables) if "chat" in table.c]
    return sorted(tables, key=lambda table: table.name != "histories")


def histories_of(connection: Connection, chat_id: str) -> list[ChatKey]:
    """The chat itself and each of its topics."""
    found = {chat_id}
    for table in _tables_by_chat():
        found.update(connection.scalars(select(table.c.chat).where(table.c.chat.startswith(f"{chat_id}:")).distinct()))
    return sorted(found)


def erase_chats(connection: Connection, chats: list[ChatKey]) -> None:
    """Leaves the inbox, where the turn that asked for this and any later ones still wait."""
    for table in _tables_by_chat():
        if table is not inbox:
            connection.execute(delete(table).where(table.c.chat.in_(chats)))
