"""Brings the index up to date behind the replies. What one process leaves undone, the next one finds and does."""

from collections.abc import Callable
from contextlib import suppress

from sqlalchemy import Connection, select

from voicegw.errors import StorageError
from voicegw.exchange import ChatKey
from voicegw.memory.background import Background
from voicegw.memory.recall import index
from voicegw.storage.database import Database
from voicegw.storage.tables.memory import histories

# Characters of text in one transaction. Beside live replies, each must be over in a moment.
_LIVE_BATCH = 50_000
_BULK_BATCH = 4_000_000
_PAUSE_S = 0.05


def catch_up(database: Database, chat: ChatKey, on_progress: Callable[[int], object] = lambda _: None) -> None:
    """Blocks until every turn is indexed. `on_progress` hears how many each step added."""
    while True:
        with database.reading() as connection:
            batch = index.next_batch(connection, chat, _BULK_BATCH)
        if not batch:
            return
        with database.writing() as connection:
            index.store(connection, batch)
        on_progress(batch.end - batch.start)


def _chats_behind(connection: Connection) -> list[ChatKey]:
    return list(connection.scalars(select(histories.c.chat).where(histories.c.indexed_count < histories.c.turn_count)))


class Indexer:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._background = Background("indexing", self.step)

    async def start(self) -> None:
        for chat in await self._database.read(_chats_behind):
            self.nudge(chat)

    def nudge(self, chat: ChatKey) -> None:
        self._background.nudge(chat)

    async def step(self, chat: ChatKey) -> float | None:
        if not (batch := await self._database.read(index.next_batch, chat, _LIVE_BATCH)):
            return None
        await self._database.write(index.store, batch)
        return None if batch.is_last else _PAUSE_S

    async def release(self, chat: ChatKey) -> None:
        await self._background.stop(chat)

    async def aclose(self) -> None:
        """Takes one last step for each chat, since a one-shot command closes before any other has run."""
        waiting = self._background.chats
        await self._background.stop(*waiting)
        with suppress(StorageError):
            for chat in waiting:
                await self.step(chat)
