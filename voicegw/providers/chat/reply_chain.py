"""The reply's models. All retries and fallbacks happen here, under one deadline."""

import asyncio
import time
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import dataclass

import structlog

from voicegw.errors import ProviderError, RequestTooLargeError
from voicegw.health import Health
from voicegw.providers.chat.chain import Chain, all_failed
from voicegw.providers.chat.interface import ChatRequest, Completion, Event, Restart
from voicegw.providers.chat.member import Member
from voicegw.providers.chat.outages import Outages
from voicegw.providers.failures import BadAnswerError, RateLimitedError, held_back

BACKOFF_S = (0.05, 1.0, 2.0, 4.0)  # after a model's first failure, its second, and so on
_OUTAGE_PATIENCE_S = 20  # no model is asked again later than this after the reply began
_LIMIT_PATIENCE_S = 62  # a stated wait is worth more: a limit per minute has cleared by then
_WORTH_WAITING_S = 1.5  # for the preferred model, when a later one is free now
_DOWN_COUNTS_AS_S = 10  # a model that is down is asked only if the others would take longer
_BAD_ANSWERS_ALLOWED = 2
_WATCH_LINE_S = 0.5

log = structlog.get_logger()


@dataclass
class _Candidate:
    """How one request has fared with one model."""

    member: Member
    error: ProviderError | None = None
    failures: int = 0
    not_before: float = 0

    @property
    def is_spent(self) -> bool:
        if isinstance(self.error, BadAnswerError):
            return self.failures >= _BAD_ANSWERS_ALLOWED
        return self.error is not None and not self.error.retryable

    @property
    def patience_s(self) -> float:
        is_outage = self.error is not None and not isinstance(self.error, RateLimitedError)
        return _OUTAGE_PATIENCE_S if is_outage else _LIMIT_PATIENCE_S

    def backoff_s(self) -> float:
        return max(0, self.not_before - time.monotonic())

    def note(self, error: ProviderError) -> None:
        backoff_s = BACKOFF_S[min(self.failures, len(BACKOFF_S) - 1)]
        self.not_before = time.monotonic() + max(backoff_s, error.retry_after_s or 0)
        self.error, self.failures = error, self.failures + 1


class ReplyChain(Chain):
    _area = "llm"

    def __init__(self, members: Sequence[Member], on_request: Sequence[Member], timeout_s: float, health: Health):
        super().__init__(members, on_request)
        self._timeout_s = timeout_s
        self._outages = Outages(health)

    async def stream(self, request: ChatRequest) -> AsyncGenerator[Event, None]:
        started = time.monotonic()
        candidates = [_Candidate(member) for member in self._in_order(request)]
        while chosen := await self._next_in_time(candidates, request, started):
            if backoff_s := chosen.backoff_s():
                await asyncio.sleep(backoff_s)
            member, has_text = chosen.member, False
            try:
                async with aclosing(member.attempt(request, started + self._timeout_s - time.monotonic())) as events:
                    async for event in events:
                        if isinstance(event, Completion):
                            self._outages.note_answer(member)
                        has_text = isinstance(event, str)
                        yield event
                return
            except ProviderError as error:
                log.warning("model_failed", model=member.settings.name, cause=str(error))
                self._outages.note_failure(member, error)
                chosen.note(error)
            if has_text:
                yield Restart()
            if isinstance(chosen.error, RequestTooLargeError) and self._is_best_left(chosen, candidates):
                raise chosen.error  # a smaller prompt will do, and that is the caller's to make
        raise all_failed([_last_word(candidate, request) for candidate in candidates])

    async def aclose(self) -> None:
        await self._outages.aclose()
        await super().aclose()

    async def _next_in_time(
        self, candidates: list[_Candidate], request: ChatRequest, started: float
    ) -> _Candidate | None:
        """A line at a rate limit often moves faster than predicted, so one that looks too long is watched."""
        while not (chosen := self._next(candidates, request, elapsed_s := time.monotonic() - started)):
            if elapsed_s >= self._timeout_s or not any(c.member.has_line() and not c.is_spent for c in candidates):
                break
            await asyncio.sleep(_WATCH_LINE_S)
        return chosen

    def _next(self, candidates: list[_Candidate], request: ChatRequest, elapsed_s: float) -> _Candidate | None:
        """The first that is up and free now or nearly, else the one that is free soonest."""
        costs = []
        for candidate in candidates:
            wait_s = max(candidate.backoff_s(), candidate.member.wait_s(request))
            is_untried_and_free = not (candidate.error or wait_s)
            latest_s = self._timeout_s if is_untried_and_free else min(self._timeout_s, candidate.patience_s)
            if candidate.is_spent or elapsed_s + wait_s >= latest_s:
                continue
            cost_s = wait_s + _DOWN_COUNTS_AS_S * self._outages.is_down(candidate.member)
            if cost_s <= _WORTH_WAITING_S:
                return candidate
            costs.append((cost_s, candidate))
        return min(costs, key=lambda pair: pair[0])[1] if costs else None

    def _is_best_left(self, chosen: _Candidate, candidates: list[_Candidate]) -> bool:
        others = [other for other in candidates if other is not chosen and not other.is_spent]
        return chosen is candidates[0] or all(self._outages.is_down(other.member) for other in others)


def _last_word(candidate: _Candidate, request: ChatRequest) -> ProviderError:
    """Why this model gave no answer, with the wait that is left as of now."""
    member, error = candidate.member, candidate.error
    wait_s = member.wait_s(request)
    if error is None:
        unasked = ProviderError(f"no time was left to ask {member.settings.name}", retryable=True)
        return held_back(member.settings.name, wait_s) if wait_s else unasked
    if error.retry_after_s:
        error.retry_after_s = max(wait_s, candidate.backoff_s())
    return error
