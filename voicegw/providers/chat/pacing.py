"""Holds requests to one model back, but only once its server has shown a limit.

Others may use the same key, so each response's headers replace whatever was counted here.
"""

import asyncio
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from voicegw.health import Health
from voicegw.providers.chat.interface import Usage
from voicegw.providers.failures import RateLimitedError, held_back, seconds_in

_MINUTE_S, _DAY_S = 60, 86_400
_UNSTATED_WAIT_S = 2
_LONG_WAIT_S = 600  # a 429 that asks for more is about a quota, whatever it says
_FORGET_S = 600  # a limit that is not shown again may have gone with a change of plan
_NEARLY_SPENT, _ROOM_AGAIN = 0.1, 0.2  # shares of a daily quota that are left
# No header gives Groq's tokens a day, but the two that it sends tell the free plan apart.
_FREE_PLAN_SIZES, _FREE_PLAN_DAILY_TOKENS = (8000, 1000), 200_000


@dataclass
class _Allowance:
    """Refills steadily up to its size, as Groq's limits do."""

    size: int
    left: float
    per_s: float
    seen_at: float

    def left_at(self, now: float) -> float:
        return min(self.size, self.left + (now - self.seen_at) * self.per_s)

    def wait_s(self, needed: int, now: float) -> float:
        return max(0, needed - self.left_at(now)) / self.per_s

    def spend(self, amount: int, now: float) -> None:
        self.left, self.seen_at = self.left_at(now) - amount, now


class Pacer:
    def __init__(self, name: str, health: Health, *, is_groq: bool, clock: Callable[[], float] = time.monotonic):
        self._name, self._health, self._is_groq, self._clock = name, health, is_groq, clock
        self._tokens: _Allowance | None = None
        self._requests: _Allowance | None = None
        self._requests_shown_at = 0.0
        self._daily: dict[str, _Allowance] = {}  # by unit. For warnings only: the server says when one is spent
        self._blocked_until = 0.0
        self.held = 0  # requests that are being held back now
        self._reserved: list[int] = []  # the tokens of each request that the server has not answered yet

    def wait_s(self, tokens: int) -> float:
        """How long a request of this size would be held back, behind those that wait already."""
        now = self._clock()
        waits = [0.0, self._blocked_until - now]
        # One that is over the whole limit goes at once: its refusal makes the prompt shrink.
        if self._tokens and tokens <= self._tokens.size:
            waits.append(self._tokens.wait_s(sum(self._reserved) + tokens, now))
        if self._requests and now - self._requests_shown_at < _FORGET_S:
            waits.append(self._requests.wait_s(len(self._reserved) + 1, now))
        return max(waits)

    def reserve(self, tokens: int) -> None:
        self._reserved.append(tokens)

    def release(self, tokens: int) -> None:
        self._reserved.remove(tokens)

    async def hold(self, wait_s: float) -> None:
        """Raises RateLimitedError if another request met a 429 in the meantime."""
        if wait_s > 0:
            blocked_until = self._blocked_until
            self.held += 1
            try:
                await asyncio.sleep(wait_s)
            finally:
                self.held -= 1
            if self._blocked_until > max(blocked_until, self._clock()):
                raise held_back(self._name, self._blocked_until - self._clock())

    def note_accepted(self, headers: Mapping[str, str]) -> None:
        if self._requests:
            self._requests.spend(1, self._clock())
        self._read(headers)

    def note_usage(self, usage: Usage) -> None:
        now = self._clock()
        if tokens := self._daily.get("tokens"):
            tokens.spend(usage.prompt_tokens - usage.cached_tokens + usage.completion_tokens, now)
        if self._tokens:  # credited only now, after the headers were sent
            self._tokens.spend(-usage.cached_tokens, now)
        shares = [(quota.left_at(now) / quota.size, unit) for unit, quota in self._daily.items()]
        share, unit = min(shares, default=(1, ""))
        if share < _NEARLY_SPENT:
            left, size = max(0, round(self._daily[unit].left_at(now))), self._daily[unit].size
            self._health.failing("quota", self._name, f"about {left:,} of {size:,} {unit} are left")
        elif share > _ROOM_AGAIN and now >= self._blocked_until:
            self._health.working("quota", self._name)

    def note_refused(self, error: RateLimitedError, tokens: int) -> None:
        now, limit = self._clock(), error.limit
        wait_s = _UNSTATED_WAIT_S if error.retry_after_s is None else min(error.retry_after_s, _DAY_S)
        self._blocked_until = max(self._blocked_until, now + wait_s)
        self._tokens = None  # the refusal outranks older headers
        if limit and limit.size:
            per_s = limit.size / (_DAY_S if limit.is_daily else _MINUTE_S)
            # After the stated wait there is room for the refused request, and for others only one by one.
            if limit.name == "TPM":
                self._tokens = _Allowance(limit.size, tokens - wait_s * per_s, per_s, now)
            elif limit.name == "RPM":
                self._requests, self._requests_shown_at = _Allowance(limit.size, 1 - wait_s * per_s, per_s, now), now
            elif limit.is_daily:
                unit = "requests" if limit.name == "RPD" else "tokens"
                self._daily[unit] = _Allowance(limit.size, limit.size - limit.used, per_s, now)
        if (limit and limit.is_daily) or wait_s > _LONG_WAIT_S:
            self._health.failing("quota", self._name, f"none is left for about {max(1, round(wait_s / 60))} min")

    def _read(self, headers: Mapping[str, str]) -> None:
        now = self._clock()
        self._tokens = _allowance(headers, "tokens", _MINUTE_S, now)
        requests = _allowance(headers, "requests", _DAY_S if self._is_groq else _MINUTE_S, now)
        if requests and self._is_groq:
            if "requests" in self._daily and self._daily["requests"].size != requests.size:
                self._daily.clear()  # the plan has changed
            self._daily["requests"] = requests
            if self._tokens and (self._tokens.size, requests.size) == _FREE_PLAN_SIZES:
                size = _FREE_PLAN_DAILY_TOKENS
                self._daily.setdefault("tokens", _Allowance(size, size, size / _DAY_S, now))
        elif requests:
            self._requests, self._requests_shown_at = requests, now


def _allowance(headers: Mapping[str, str], unit: str, period_s: float, now: float) -> _Allowance | None:
    size, left, reset = (headers.get(f"x-ratelimit-{part}-{unit}", "") for part in ("limit", "remaining", "reset"))
    if not (size.isdecimal() and left.isdecimal() and int(size)):
        return None
    spent, reset_s = int(size) - int(left), seconds_in(reset)
    return _Allowance(int(size), int(left), spent / reset_s if spent > 0 and reset_s else int(size) / period_s, now)
