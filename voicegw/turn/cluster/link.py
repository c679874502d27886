"""A connection that stands for its process: the server ends it, and its locks, when the process dies or freezes."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import asynccontextmanager
from typing import Any

import psycopg
import structlog
from procrastinate.exceptions import ConnectorException

from voicegw.errors import StorageError
from voicegw.storage.postgres import CONNECT_ARGS

Link = psycopg.AsyncConnection[Any]
log = structlog.get_logger()

BEAT_S = 0.5
SILENCE_S = 8  # after which the server hangs up
_LOG_EVERY_S = 30


@asynccontextmanager
async def open_link(url: str) -> AsyncIterator[Link]:
    async with await psycopg.AsyncConnection.connect(url, autocommit=True, **CONNECT_ARGS) as link:
        await link.execute(f"SET idle_session_timeout = '{SILENCE_S}s'; SET synchronous_commit = off")
        yield link


async def ask(link: Link, query: str, *values: object) -> Any:
    """The first value of the first row, or None."""
    row = await (await link.execute(query, values)).fetchone()
    return row[0] if row else None


async def rest(link: Link) -> None:
    """Sleeps for one beat, but raises as soon as the server hangs up."""
    async for _ in link.notifies(timeout=BEAT_S):
        pass


async def together(*duties: Coroutine[Any, Any, None]) -> None:
    """Like a task group, but it cancels until all have ended.

    On Python 3.11, the `wait_for` inside Procrastinate and psycopg's pool can swallow a cancellation.
    """
    tasks = [asyncio.create_task(duty) for duty in duties]
    try:
        await asyncio.gather(*map(asyncio.shield, tasks))
    finally:
        while running := [task for task in tasks if task.cancel()]:
            await asyncio.wait(running, timeout=BEAT_S)


async def reconnecting(job: str, work: Callable[[], Awaitable[None]]) -> None:
    """Starts `work` anew whenever it loses the database."""
    quiet_until = 0.0
    while True:
        try:
            return await work()
        except* (psycopg.Error, ConnectorException, StorageError, TimeoutError) as failures:
            if time.monotonic() >= quiet_until:
                quiet_until = time.monotonic() + _LOG_EVERY_S
                log.warning("database_lost", job=job, cause=_cause(failures))
        await asyncio.sleep(BEAT_S)


def _cause(failure: BaseException) -> str:
    if isinstance(failure, BaseExceptionGroup):
        return _cause(failure.exceptions[0])
    return str(failure).partition("\n")[0] or "it did not answer in time"
