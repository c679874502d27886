"""Decides when, and in which process, a lane is drained. This file has the one-process queue that SQLite uses."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Protocol

from sqlalchemy import Connection

from voicegw.storage.database import Database
from voicegw.storage.lock import lock_data
from voicegw.turn import inbox

Drain = Callable[[str, inbox.Guard], Awaitable[bool]]  # see Worker.drain


class Queue(Protocol):
    def announce(self, connection: Connection, lane: str) -> None:
        """Says that the lane has work, inside the transaction that stores it."""

    def wake(self) -> None:
        """Call after that transaction."""

    async def run(self, drain: Drain) -> None:
        """Drains lanes, those left from an earlier run too, until cancelled."""

    async def lead(self, duty: Callable[[], Awaitable[None]]) -> None:
        """Runs `duty` in exactly one of the processes that share the data, until cancelled."""

    @property
    def processes(self) -> int:
        """How many share the data now."""

    async def aclose(self) -> None: ...


class LocalQueue:
    processes = 1

    def __init__(self, database: Database, data_dir: Path) -> None:
        self._database = database
        self._announced: deque[str] = deque()  # appended to on the database's thread
        self._has_news = asyncio.Event()
        self._has_more: dict[str, bool] = {}  # by lane being drained
        self._lock_file = lock_data(
            data_dir, fix="Stop it, give this one its own data_dir, or share PostgreSQL through database_url."
        )

    def announce(self, connection: Connection, lane: str) -> None:
        self._announced.append(lane)

    def wake(self) -> None:
        self._has_news.set()

    async def run(self, drain: Drain) -> None:
        self._announced += await self._database.read(inbox.waiting_lanes)
        async with asyncio.TaskGroup() as lanes:
            while True:
                while self._announced:
                    lane = self._announced.popleft()
                    if lane not in self._has_more:
                        lanes.create_task(self._drain(lane, drain))
                    self._has_more[lane] = True
                await self._has_news.wait()
                self._has_news.clear()

    async def lead(self, duty: Callable[[], Awaitable[None]]) -> None:
        await duty()

    async def aclose(self) -> None:
        self._lock_file.close()

    async def _drain(self, lane: str, drain: Drain) -> None:
        while self._has_more[lane]:
            self._has_more[lane] = False
            await drain(lane, inbox.unshared)
        del self._has_more[lane]
