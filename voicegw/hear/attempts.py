"""The one layer of retries, and the memory of which engines are down."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from itertools import count
from typing import TypeVar

import structlog

from voicegw.errors import ProviderError
from voicegw.health import Health
from voicegw.hear.engines.base import Engine
from voicegw.hear.lineup import Chain
from voicegw.providers.failures import ProviderTimeoutError, RateLimitedError

T = TypeVar("T")

REST_S = 30.0  # how long a failed engine goes to the back of its chains
_TRIES, _FIRST_BACKOFF_S = 2, 0.25
_LONGEST_WAIT_S, _LONGEST_WAIT_WITH_FALLBACK_S = 60.0, 1.0

log = structlog.get_logger()


class Attempts:
    def __init__(self, health: Health) -> None:
        self._health = health
        self._resting_until: dict[Engine, float] = {}

    def in_order(self, chain: Chain) -> list[Engine]:
        now = time.monotonic()
        return sorted(chain, key=lambda engine: self._resting_until.get(engine, 0) > now)

    async def call(self, engine: Engine, request: Callable[[], Awaitable[T]], *, has_fallback: bool) -> T:
        """Waits out a rate limit and retries a passing fault. A timeout costs too much to risk twice."""
        patience_s = _LONGEST_WAIT_WITH_FALLBACK_S if has_fallback else _LONGEST_WAIT_S
        for tries in count(1):
            try:
                answer = await request()
                break
            except ProviderError as error:
                wait_s = max(error.retry_after_s or 0, _FIRST_BACKOFF_S * tries)
                may_retry = isinstance(error, RateLimitedError) or (error.retryable and tries < _TRIES)
                if not may_retry or isinstance(error, ProviderTimeoutError) or wait_s > patience_s:
                    self.note_failure(engine, error)
                    raise
            patience_s -= wait_s
            await asyncio.sleep(wait_s)
        self._resting_until.pop(engine, None)
        self._health.working("stt", engine.name)
        return answer

    def note_failure(self, engine: Engine, error: ProviderError) -> None:
        log.warning("stt_failed", engine=engine.name, cause=str(error))
        self._resting_until[engine] = time.monotonic() + (error.retry_after_s or REST_S)
        self._health.failing("stt", engine.name, str(error))
