"""Tells the owner when something starts failing, and when it recovers."""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

import structlog
from sqlalchemy import Connection

from voicegw.errors import StorageError
from voicegw.health import Condition, Health
from voicegw.logs import redact
from voicegw.storage.database import Database
from voicegw.timings import conditions
from voicegw.timings.alert_text import alert_text
from voicegw.timings.conditions import StoredCondition

log = structlog.get_logger()

_LOOK_AGAIN_S = 60  # for a recovery that has now held, or a database that is back
_MOST_UNSTORED = 1000
_LONGEST_PROBLEM = 600


class Alerts:
    def __init__(
        self, database: Database, health: Health, tell: Callable[[Connection, str], None], wake: Callable[[], None]
    ) -> None:
        """`tell` queues a message in the transaction that stores the change; `wake` follows its commit."""
        self._database = database
        self._tell = tell
        self._wake = wake
        self._unstored: deque[Condition] = deque(maxlen=_MOST_UNSTORED)
        self._has_news = asyncio.Event()
        self._is_closed = False
        self._worker: asyncio.Task[None] | None = None
        health.subscribe(self._hear)

    async def aclose(self) -> None:
        """Stores what has been reported so far, then stops."""
        self._is_closed = True
        self._has_news.set()
        if self._worker:
            await self._worker

    def _hear(self, condition: Condition) -> None:
        if self._is_closed:
            return
        if condition.problem:
            condition = replace(condition, problem=_fit(redact(condition.problem)))
        self._unstored.append(condition)
        self._has_news.set()
        if self._worker is None:
            self._worker = asyncio.create_task(self._work())

    async def _work(self) -> None:
        while True:
            is_last_round = self._is_closed
            self._has_news.clear()
            await self._store()
            if is_last_round:
                return
            with suppress(TimeoutError):
                await asyncio.wait_for(self._has_news.wait(), _LOOK_AGAIN_S)

    async def _store(self) -> None:
        reports = list(self._unstored)
        self._unstored.clear()
        try:
            told = await self._database.write(self._note_and_tell, reports, time.time())
        except StorageError as error:
            log.warning("alerts_not_stored", cause=str(error))
            self._unstored = deque([*reports, *self._unstored], maxlen=_MOST_UNSTORED)
            return
        for condition in told:
            event = "alert" if condition.is_alerted else "recovered"
            log.warning(event, area=condition.area, subject=condition.subject, problem=condition.problem)
        if told:
            self._wake()

    def _note_and_tell(self, connection: Connection, reports: Sequence[Condition], now: float) -> list[StoredCondition]:
        changes = [conditions.note(connection, report, now) for report in reports]
        told = [*filter(None, changes), *conditions.take_steady(connection, now)]
        for condition in told:
            self._tell(connection, alert_text(condition))
        return told


def _fit(problem: str) -> str:
    """Keeps both ends of a long problem, because its fix comes last."""
    half = _LONGEST_PROBLEM // 2
    return problem if len(problem) <= _LONGEST_PROBLEM else f"{problem[:half]} … {problem[-half:]}"
