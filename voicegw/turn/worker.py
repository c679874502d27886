"""Runs a lane's stored turns one after another, each from its last checkpoint."""

import asyncio
import uuid
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, Protocol, TypeVar

import structlog

from voicegw.errors import StorageError
from voicegw.storage.database import Database
from voicegw.turn import inbox
from voicegw.turn.inbox import Claim, Ending
from voicegw.turn.journal import Journal

T = TypeVar("T")
log = structlog.get_logger()

MAX_RUNNING_TURNS = 256
_MAX_CRASHES = 6  # runs in a row that ended with the process before finishing a step
_RETRY_WAITS_S = (0.2, 1.0)  # after an error that nobody expected
_STORAGE_WAIT_S = _WATCH_S = 1.0
_FINISH_S, _LAST_SENDS_S = 6.0, 1.5  # at shutdown; systemd users are promised 10 s in all


class TurnLostError(Exception):
    """The turn was stopped, parked or taken over, so this run must show nothing more."""


async def patiently(query: Callable[[], Awaitable[T]]) -> T:
    """Waits out a full disk or a database restart."""
    is_logged = False
    while True:
        try:
            return await query()
        except StorageError as error:
            if not is_logged:
                log.error("storage_failed", cause=str(error))
            is_logged = True
            await asyncio.sleep(_STORAGE_WAIT_S)


class Turn(Journal):
    """A stored turn, while this process holds it."""

    def __init__(self, claim: Claim, database: Database, parking: asyncio.Event) -> None:
        super().__init__(claim.done)
        self.claim, self._database, self._parking = claim, database, parking

    @property
    def key(self) -> str:
        """Unique for good, even when Telegram uses an update's number again."""
        return f"{self.claim.id}/{self.claim.key}"

    async def confirm(self) -> None:
        if self._parking.is_set() or not await patiently(lambda: self._database.read(inbox.holds, self.claim)):
            raise TurnLostError

    async def _save(self, name: str, result: Any) -> None:
        if not await patiently(lambda: self._database.write(inbox.checkpoint, self.claim, name, result)):
            raise TurnLostError


class Handler(Protocol):
    async def handle(self, turn: Turn) -> Ending: ...

    async def set_aside(self, turn: Turn) -> None:
        """Tells the chat that its message keeps failing."""


class Worker:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._places = asyncio.Semaphore(MAX_RUNNING_TURNS)
        self._running: dict[int, asyncio.Task[None]] = {}
        self._is_stopping = False
        self._parking = asyncio.Event()

    async def drain(self, lane: str, handler: Handler, is_ours: inbox.Guard = inbox.unshared) -> bool:
        """True once the lane is empty or has gone to another process, and False if the worker stops first."""
        while True:
            async with self._places:  # given up after each turn, so a flooding chat queues like any other
                if self._is_stopping:
                    return False
                claim = await patiently(lambda: self._database.write(inbox.claim, lane, uuid.uuid4().hex, is_ours))
                if claim is None:
                    return True
                self._running[claim.id] = task = asyncio.create_task(self._run(claim, handler))
                task.add_done_callback(lambda _, turn_id=claim.id: self._running.pop(turn_id))  # type: ignore[misc]
                await self._watch(task, claim)

    def cancel(self, turn_id: int) -> None:
        if task := self._running.get(turn_id):
            task.cancel()

    async def stop(self) -> None:
        """Lets turns finish for a while, then parks the rest without cutting a send from its checkpoint."""
        self._is_stopping = True
        await self._wait_for_turns(_FINISH_S)
        self._parking.set()
        await self._wait_for_turns(_LAST_SENDS_S)
        await self.park()

    async def park(self) -> None:
        self._is_stopping = True
        for task in self._running.values():
            task.cancel()
        await self._wait_for_turns(1)

    async def _watch(self, task: asyncio.Task[None], claim: Claim) -> None:
        """Waits for the turn, and ends it if another process stops it or takes it over."""
        while (await asyncio.wait([task], timeout=_WATCH_S))[1]:
            with suppress(StorageError):
                if not task.cancelling() and not await self._database.read(inbox.holds, claim):
                    task.cancel()

    async def _wait_for_turns(self, timeout_s: float) -> None:
        if self._running:
            await asyncio.wait(self._running.values(), timeout=timeout_s)

    async def _run(self, claim: Claim, handler: Handler) -> None:
        structlog.contextvars.bind_contextvars(turn=claim.id)
        try:
            ending = await self._handle(Turn(claim, self._database, self._parking), handler)
            await patiently(lambda: self._database.write(inbox.finish, claim, ending))
        except (TurnLostError, asyncio.CancelledError):
            with suppress(StorageError):
                await self._database.write(inbox.park, claim)

    async def _handle(self, turn: Turn, handler: Handler) -> Ending:
        if turn.claim.attempts <= _MAX_CRASHES:
            for wait_s in (*_RETRY_WAITS_S, 0):
                try:
                    return await patiently(lambda: handler.handle(turn))
                except TurnLostError:
                    raise
                except Exception:
                    log.exception("turn_failed", chat=turn.claim.chat)
                    await asyncio.sleep(wait_s)
        log.error("turn_set_aside", chat=turn.claim.chat)
        try:
            if turn.claim.attempts <= 2 * _MAX_CRASHES:  # beyond that, the notice itself is what crashes
                await handler.set_aside(turn)
        except TurnLostError:
            raise
        except Exception:
            log.exception("notice_failed", chat=turn.claim.chat)
        return "failed"
