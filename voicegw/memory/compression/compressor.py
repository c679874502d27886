"""Keeps each chat's summary up to date, and says when it cannot."""

import asyncio
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict

import structlog
from sqlalchemy import Connection

from voicegw.config import Config
from voicegw.errors import StorageError
from voicegw.exchange import ChatKey
from voicegw.health import Health
from voicegw.memory import conversations, window
from voicegw.memory.background import Background
from voicegw.memory.budget import Budget
from voicegw.memory.compression import plan
from voicegw.memory.compression.plan import Job
from voicegw.memory.compression.summariser import Attempt, Summariser
from voicegw.storage.database import Database
from voicegw.storage.settings import read_settings

_CALLS_AT_ONCE = 4
_SMALLEST_PIECE = 150  # tokens; no summary could save anything on fewer, and trying would count as a failure
_BACKLOG_PAUSE_S = 60  # a piece takes most of a minute's rate limit, which the reply's fallback may need
_ALLOWANCE_CHECK_S = 3600.0

log = structlog.get_logger()


class Compressor:
    def __init__(
        self,
        config: Config,
        database: Database,
        health: Health,
        summariser: Summariser,
        budget_of: Callable[[ChatKey], Budget],
    ) -> None:
        self._config = config
        self._database = database
        self._health = health
        self._summariser = summariser
        self._budget_of = budget_of
        self._slots = asyncio.Semaphore(_CALLS_AT_ONCE)
        self._forced: set[ChatKey] = set()
        self._failing: set[ChatKey] = set()
        self._background = Background("compression", self._work)

    def nudge(self, chat: ChatKey) -> None:
        self._background.nudge(chat)

    async def force(self, chat: ChatKey) -> bool:
        """False if there is too little to summarise."""
        if await self._database.read(self._next_job, chat, self._budget_of(chat), True) is None:
            return False
        self._forced.add(chat)
        self.nudge(chat)
        return True

    async def catch_up(self, chat: ChatKey) -> None:
        """Returns once all that is due is summarised, or has to wait."""
        await self._background.stop(chat)
        while await self._work(chat) == 0:
            pass

    async def release(self, chat: ChatKey) -> None:
        await self._background.stop(chat)
        self._forced.discard(chat)
        self._failing.discard(chat)

    async def aclose(self) -> None:
        await self._background.stop(*self._background.chats)

    async def _work(self, chat: ChatKey) -> float | None:
        was_forced = chat in self._forced
        job = await self._database.read(self._next_job, chat, self._budget_of(chat), was_forced)
        if was_forced and not isinstance(job, float):
            self._forced.discard(chat)
        if job is None:
            self._failing.discard(chat)
        if not isinstance(job, Job):
            return job
        async with self._slots:
            await self._compress(job)
        return 0

    def _next_job(self, connection: Connection, chat: ChatKey, budget: Budget, is_forced: bool) -> Job | float | None:
        """Or the seconds to wait for one, or None if there is nothing to summarise."""
        if not (conversation := conversations.current(connection, chat)):
            return None
        due = plan.due_range(connection, conversation, budget, is_forced=is_forced)
        if not (due or conversation.backlog):
            return None
        earliest = 0 if is_forced else conversation.retry_at + (0 if due else _BACKLOG_PAUSE_S)
        if (wait_s := max(earliest, conversation.lease_until) - time.time()) > 0:
            return wait_s
        room = self._summariser.piece_tokens(conversation.summary)
        if not due and plan.backlog_tokens_today(connection) + room > self._config.memory.backlog_tokens_per_day:
            return _ALLOWANCE_CHECK_S
        start, end = due or conversation.backlog[-1]
        piece, has_more = window.take(window.exchanges_backwards(connection, conversation, start, end, budget), room)
        if not piece or (due and not has_more and sum(exchange.tokens for exchange in piece) < _SMALLEST_PIECE):
            return None
        zone = self._config.zone(read_settings(connection, chat))
        return Job(conversation, start if has_more else piece[-1].start, end, piece[::-1], not due, zone)

    async def _compress(self, job: Job) -> None:
        conversation, lease = job.conversation, uuid.uuid4().hex
        entries = [entry for exchange in job.exchanges for entry in exchange.entries]
        most_tokens = self._budget_of(conversation.chat).summary
        try:
            if not await self._database.write(plan.claim, job, lease, self._summariser.deadline_s + 5):
                return
            attempt = await self._summariser.fold(
                conversation.summary, entries, job.zone, most_tokens=most_tokens, are_older=job.is_backlog
            )
        except BaseException:
            # Otherwise a restarted process would have to wait for the lease to run out.
            with suppress(StorageError):
                await self._database.write(plan.give_up, job, lease)
            raise
        await self._database.write(plan.commit, job, lease, attempt.record, attempt.summary)
        self._report(job, attempt)

    def _report(self, job: Job, attempt: Attempt) -> None:
        chat = job.conversation.chat
        if attempt.error is None:
            log.info("compression", chat=chat, backlog=job.is_backlog, **asdict(attempt.record))
            self._failing.discard(chat)
            # One chat's success must not announce a recovery while another's summaries still fail.
            if not self._failing:
                self._health.working("compression", self._summariser.name)
            return
        failures, cause = job.conversation.failures + 1, str(attempt.error)
        log.warning("compression_failed", chat=chat, cause=cause, failures=failures, **asdict(attempt.record))
        if failures >= 2 or attempt.record.outcome == "timeout":
            self._failing.add(chat)
            self._health.failing("compression", self._summariser.name, cause)
