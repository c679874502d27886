"""Takes lanes from Procrastinate and drains them.

Procrastinate's own worker is not used, because it stops, with its jobs, at the first database error. Here running
turns outlive the connections that brought them.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial

import structlog
from procrastinate import PsycopgConnector
from procrastinate.exceptions import UniqueViolation
from procrastinate.jobs import Job
from procrastinate.manager import JobManager
from sqlalchemy import Connection

from voicegw.errors import StorageError
from voicegw.storage.database import Database
from voicegw.storage.postgres import CONNECT_ARGS
from voicegw.turn.cluster import jobs, members
from voicegw.turn.cluster.election import lead_when_elected
from voicegw.turn.cluster.link import BEAT_S, Link, open_link, reconnecting, together
from voicegw.turn.queue import Drain
from voicegw.turn.worker import patiently

log = structlog.get_logger()


class ClusterQueue:
    def __init__(self, database: Database, url: str) -> None:
        self._database, self._url = database, url
        self._member = members.Member()
        self._has_news = asyncio.Event()
        self._running: dict[asyncio.Task[None], Job] = {}
        self._is_stopping = False
        with database.writing() as connection:
            jobs.apply_schema(connection)

    @property
    def processes(self) -> int:
        return self._member.processes

    def announce(self, connection: Connection, lane: str) -> None:
        jobs.defer(connection, [lane])

    def wake(self) -> None:
        """The commit has already notified every process."""

    async def run(self, drain: Drain) -> None:
        async with asyncio.TaskGroup() as lanes:

            def start(job: Job) -> None:
                earlier = [task for task, running in self._running.items() if running.lock == job.lock]
                task = lanes.create_task(self._drain(job, drain, earlier))
                self._running[task] = job
                task.add_done_callback(self._running.pop)

            await reconnecting("queue", partial(self._take_part, start))

    async def lead(self, duty: Callable[[], Awaitable[None]]) -> None:
        await reconnecting("election", partial(lead_when_elected, self._url, duty))

    async def aclose(self) -> None:
        with suppress(StorageError):  # then the others find out for themselves
            await self._database.write(self._leave)

    def _leave(self, connection: Connection) -> None:
        self._member.leave(connection)
        jobs.replace_lost(connection, self._member.id, [])

    async def _take_part(self, start: Callable[[Job], None]) -> None:
        async with open_link(self._url) as link, _open_manager(self._url) as manager:
            await self._member.join(link, manager)
            await together(
                self._member.stay(link),
                manager.listen_for_jobs(on_notification=self._note_news, queues=[jobs.QUEUE]),
                self._bury_the_dead(),
                self._fetch(manager, start),
            )

    async def _note_news(self, **_: object) -> None:
        self._has_news.set()

    async def _bury_the_dead(self) -> None:
        await asyncio.sleep(members.RECONNECT_S)  # after a database restart, everyone looks dead at first
        while True:
            if count := await self._database.write(members.drop_dead):
                log.warning("process_lost", count=count)
            await asyncio.sleep(BEAT_S)

    async def _fetch(self, manager: JobManager, start: Callable[[Job], None]) -> None:
        if self.processes > 1:
            await asyncio.sleep(2 * BEAT_S)  # the others must first give up part of the send rate
        log.info("joined", processes=self.processes)
        checked_at = 0.0
        while not self._is_stopping:
            self._has_news.clear()
            if time.monotonic() - checked_at >= BEAT_S:  # between fetches, so that a job just taken counts as running
                await self._database.write(jobs.replace_lost, self._member.id, [j.id for j in self._running.values()])
                checked_at = time.monotonic()
            try:
                job = await manager.fetch_job([jobs.QUEUE], self._member.id)
            except UniqueViolation:  # another process took the lane in the same instant
                continue
            if job:
                start(job)
            else:
                with suppress(TimeoutError):
                    async with asyncio.timeout(BEAT_S):
                        await self._has_news.wait()

    async def _drain(self, job: Job, drain: Drain, earlier: list[asyncio.Task[None]]) -> None:
        if earlier:  # this process lost the lane and has it again, while its old turn is still winding down
            await asyncio.wait(earlier)
        if not await drain(str(job.lock), partial(jobs.hold, job=job)):
            self._is_stopping = True
        await patiently(lambda: self._database.write(jobs.finish, job, hand_over=self._is_stopping))
        self._has_news.set()  # a job that waited behind this one brings no second notification


@asynccontextmanager
async def _open_manager(url: str) -> AsyncIterator[JobManager]:
    async def commit_at_once(connection: Link) -> None:
        await connection.set_autocommit(True)

    connector = PsycopgConnector(conninfo=url, kwargs=CONNECT_ARGS, min_size=1, configure=commit_at_once)
    try:
        await connector.open_async()
        yield JobManager(connector)
    finally:
        await connector.close_async()
