"""Knows which reply models are down, reports it, and probes them in the background until they are back."""

import asyncio
from collections import Counter
from contextlib import suppress
from contextvars import Context

import structlog

from voicegw.errors import ProviderError, RequestTooLargeError
from voicegw.health import Health
from voicegw.providers.chat.chain import probe
from voicegw.providers.chat.member import Member
from voicegw.providers.failures import BadAnswerError, NoAccessError, ProviderTimeoutError, RateLimitedError

# How many failures in a row mean that a model is down. A timeout costs too much to risk twice.
_FAILURES_TO_SKIP = {NoAccessError: 1, ProviderTimeoutError: 1, BadAnswerError: 6}
_OTHER_FAILURES_TO_SKIP = 2
FIRST_PROBE_S, _LONGEST_PROBE_GAP_S = 5.0, 300.0

log = structlog.get_logger()


class Outages:
    def __init__(self, health: Health) -> None:
        self._health = health
        self._failures: Counter[Member] = Counter()
        self._down: set[Member] = set()
        self._probing: dict[Member, asyncio.Task[None]] = {}

    def is_down(self, member: Member) -> bool:
        return member in self._down

    def note_answer(self, member: Member) -> None:
        self._failures[member] = 0
        if member in self._down:
            self._down.remove(member)
            log.info("model_recovered", model=member.settings.name)
        self._health.working("llm", member.settings.name)

    def note_failure(self, member: Member, error: ProviderError) -> None:
        if isinstance(error, RateLimitedError | RequestTooLargeError):  # the model is fine
            return
        self._failures[member] += 1
        if self._failures[member] >= _FAILURES_TO_SKIP.get(type(error), _OTHER_FAILURES_TO_SKIP):
            self._down.add(member)
            self._health.failing("llm", member.settings.name, str(error))
            if member not in self._probing or self._probing[member].done():
                # A fresh context, so that its log lines are not taken for part of this turn.
                self._probing[member] = asyncio.create_task(self._probe_until_back(member), context=Context())

    async def aclose(self) -> None:
        for task in self._probing.values():
            task.cancel()
        await asyncio.gather(*self._probing.values(), return_exceptions=True)

    async def _probe_until_back(self, member: Member) -> None:
        gap_s = FIRST_PROBE_S
        while member in self._down:
            await asyncio.sleep(gap_s)
            gap_s = min(2 * gap_s, _LONGEST_PROBE_GAP_S)
            if member in self._down:  # a reply may have reached it as a last resort
                with suppress(ProviderError):
                    await probe(member)
                    self.note_answer(member)
