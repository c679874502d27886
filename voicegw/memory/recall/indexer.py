"""Brings the index up to date behind the replies. What one process leaves undone, the next one finds and does."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache

import structlog
from sqlalchemy import Connection, select

from voicegw.config import Config
from voicegw.errors import ProviderError, StorageError
from voicegw.exchange import ChatKey
from voicegw.health import Probe
from voicegw.memory.background import Background
from voicegw.memory.entries import storable
from voicegw.memory.recall import index, vectors
from voicegw.memory.recall.embedder import Embedder
from voicegw.memory.recall.finder import Finder
from voicegw.memory.recall.terms import terms_of
from voicegw.memory.recall.vectors import Embedded
from voicegw.storage.database import Database
from voicegw.storage.tables.memory import histories

# Characters of text in one transaction. Beside live replies, each must be over in a moment.
_LIVE_BATCH = 50_000
_BULK_BATCH = 8_000_000
_BULK_VOCABULARY = 300_000
_PAUSE_S = 0.05

log = structlog.get_logger()


def index_all_words(
    database: Database, chat: ChatKey, on_progress: Callable[[int, int], object] = lambda *_: None
) -> None:
    """Blocks until every turn's words are indexed. `on_progress` hears how many turns are, and how many exist."""
    analyse = lru_cache(maxsize=_BULK_VOCABULARY)(terms_of)
    while True:
        with database.reading() as connection:
            batch = index.next_batch(connection, chat, _BULK_BATCH, analyse)
        if not batch:
            return
        with database.writing() as connection:
            index.store(connection, batch)
        on_progress(batch.end, batch.state.turn_count)


def _chats_behind(connection: Connection) -> list[ChatKey]:
    return list(connection.scalars(select(histories.c.chat).where(histories.c.indexed_count < histories.c.turn_count)))


class Indexer:
    def __init__(self, config: Config, database: Database) -> None:
        self._config = config
        self._database = database
        self._words = Background("indexing", self.index_words)
        self._meanings = Background("embedding", self.index_meanings)
        self._embedder: Embedder | None = None
        self._loading: asyncio.Task[None] | None = None

    async def start(self) -> None:
        self._loading = asyncio.create_task(self._load_or_warn())
        for chat in await self._database.read(_chats_behind):
            self.nudge(chat)

    async def catch_up(self, chat: ChatKey) -> None:
        """For commands, which can wait: returns once the chat is wholly indexed."""
        await self.release(chat)
        await asyncio.to_thread(index_all_words, self._database, chat)
        await self.load_embedder()
        while await self.index_meanings(chat):
            pass

    async def load_embedder(self) -> None:
        if not self._embedder and (name := self._config.memory.embedding_model):
            self._embedder = await Embedder.load(name)

    async def _load_or_warn(self) -> None:
        try:
            await self.load_embedder()
        except ProviderError as error:
            log.warning("embeddings_unavailable", cause=str(error))

    def probes(self) -> list[Probe]:
        async def embed_a_word() -> str:
            await self.load_embedder()
            embedded = (await self.finder("", "hello")).embedded
            return f"{len(embedded.vector) if embedded else 0} dimensions"

        name = self._config.memory.embedding_model
        return [Probe("compression", f"{name} (embeddings)", embed_a_word)] if name else []

    async def finder(self, chat: ChatKey, text: str) -> Finder:
        """Until the embedding model has loaded, words alone are matched."""
        embedded = None
        if self._embedder and text:
            embedded = Embedded(self._embedder.name, await asyncio.to_thread(self._embedder.question, storable(text)))
        return Finder(self._config, chat, text, embedded)

    def nudge(self, chat: ChatKey) -> None:
        self._words.nudge(chat)
        if self._embedder:
            self._meanings.nudge(chat)

    async def index_words(self, chat: ChatKey) -> float | None:
        """One step. None if it was the last, as for `index_meanings`."""
        if not (batch := await self._database.read(index.next_batch, chat, _LIVE_BATCH)):
            return None
        await self._database.write(index.store, batch)
        return _PAUSE_S if batch.end < batch.state.turn_count else None

    async def index_meanings(self, chat: ChatKey) -> float | None:
        if not (embedder := self._embedder):
            return None
        if not (pending := await self._database.read(vectors.next_pending, chat, embedder.name)):
            return None
        embedded = await asyncio.to_thread(embedder.turns, [turn.text for turn in pending.turns])
        await self._database.write(vectors.store, embedder.name, pending, embedded)
        return _PAUSE_S

    async def release(self, chat: ChatKey) -> None:
        await self._words.stop(chat)
        await self._meanings.stop(chat)

    async def aclose(self) -> None:
        """Takes one last step for each chat, since a one-shot command closes before any other has run."""
        if self._loading:
            self._loading.cancel()
            await asyncio.wait([self._loading])
        await self._meanings.stop(*self._meanings.chats)
        waiting = self._words.chats
        await self._words.stop(*waiting)
        with suppress(StorageError):
            for chat in waiting:
                await self.index_words(chat)
