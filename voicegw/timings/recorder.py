"""Takes each reply's timings: logs them at once, and stores them behind the reply."""

import asyncio
import time
from collections import deque
from dataclasses import asdict
from typing import TYPE_CHECKING

import structlog

from voicegw.config import Config
from voicegw.errors import StorageError
from voicegw.exchange import ChatKey
from voicegw.health import Health
from voicegw.storage.database import Database
from voicegw.timings import conditions, replies
from voicegw.timings.report import ChatReport, chat_report
from voicegw.timings.slowdown import USUAL_REPLIES, SlowdownWatch
from voicegw.timings.stopwatch import ReplyTimings

if TYPE_CHECKING:
    from voicegw.timings.metrics import MetricsServer

log = structlog.get_logger()

_MOST_UNSTORED = 10_000  # while the database is away; the log still has the older ones
_PRUNE_EVERY_S = 3600
_PRUNE_BATCH = 1000  # small, since a turn's own writes wait behind each batch


class Timings:
    def __init__(self, config: Config, database: Database, health: Health) -> None:
        self._config = config.monitoring
        self._database = database
        self._slowdowns = SlowdownWatch(health)
        self._unstored: deque[ReplyTimings] = deque(maxlen=_MOST_UNSTORED)
        self._storing: asyncio.Task[None] | None = None
        self._pruning: asyncio.Task[None] | None = None
        self._metrics: MetricsServer | None = None
        if self._config.metrics_port:
            from voicegw.timings import metrics

            self._metrics = metrics.MetricsServer(self._config, database, health)

    async def start(self) -> None:
        """For the long-running bot alone, since it opens the metrics port. Recording works without it."""
        for reply in reversed(await self._database.read(replies.latest, replies.Scope(), USUAL_REPLIES)):
            self._slowdowns.observe(reply, is_history=True)
        if self._metrics:
            await self._metrics.start()
        self._pruning = asyncio.create_task(self._prune_regularly())

    def record(self, reply: ReplyTimings) -> None:
        log.info("reply", **{name: value for name, value in asdict(reply).items() if value is not None})
        self._unstored.append(reply)
        self._store_soon()
        self._slowdowns.observe(reply)
        if self._metrics:
            self._metrics.observe(reply)

    async def flush(self) -> None:
        """Returns once every recorded reply is stored, or the database has refused them."""
        await asyncio.shield(self._store_soon())

    async def chat_report(self, chat: ChatKey) -> ChatReport | None:
        await self.flush()
        return await self._database.read(chat_report, chat)

    async def aclose(self) -> None:
        if self._pruning:
            self._pruning.cancel()
            await asyncio.wait([self._pruning])
        if self._metrics:
            await self._metrics.aclose()
        await self.flush()

    def _store_soon(self) -> asyncio.Task[None]:
        if self._storing is None or self._storing.done():
            self._storing = asyncio.create_task(self._store())
        return self._storing

    async def _store(self) -> None:
        while batch := list(self._unstored):
            self._unstored.clear()
            try:
                await self._database.write(replies.store, batch)
            except StorageError as error:
                log.warning("timings_not_stored", cause=str(error), replies=len(batch))
                self._unstored = deque([*batch, *self._unstored], maxlen=_MOST_UNSTORED)
                return  # the next reply tries again

    async def _prune_regularly(self) -> None:
        while True:
            before = time.time() - self._config.keep_days * 86400
            try:
                while await self._database.write(replies.prune, before, _PRUNE_BATCH) == _PRUNE_BATCH:
                    pass
                await self._database.write(conditions.prune, before)
            except StorageError as error:
                log.warning("timings_not_pruned", cause=str(error))
            await asyncio.sleep(_PRUNE_EVERY_S)
