"""Remembers that a script failed slowly, so that later replies do not wait for it again."""

import asyncio
import time
from collections.abc import Callable, Coroutine

_RECHECK_AFTER_S = 3


class Bench:
    """A script leaves the bench when it is edited, or when a recheck passes."""

    def __init__(self) -> None:
        self._failed_versions: dict[str, str] = {}  # by language, since one voice may be broken alone
        self._succeeded_at: dict[str, float] = {}
        self._recheck: asyncio.Task[None] | None = None
        self._next_recheck_at = 0.0

    def holds(self, language: str, current_version: Callable[[], str]) -> bool:
        return language in self._failed_versions and self._failed_versions[language] == current_version()

    def add(self, language: str, version: str, call_started_at: float) -> None:
        # If another call passed meanwhile, the trouble was with this sentence.
        if self._succeeded_at.get(language, 0) < call_started_at:
            self._failed_versions[language] = version

    def clear(self, language: str) -> None:
        self._failed_versions.pop(language, None)
        self._succeeded_at[language] = time.monotonic()

    def recheck(self, check: Callable[[], Coroutine[None, None, None]]) -> None:
        """Starts `check`, unless one is running or started a moment ago."""
        if (not self._recheck or self._recheck.done()) and time.monotonic() >= self._next_recheck_at:
            self._next_recheck_at = time.monotonic() + _RECHECK_AFTER_S
            self._recheck = asyncio.create_task(check())

    async def aclose(self) -> None:
        if self._recheck:
            self._recheck.cancel()
            await asyncio.wait([self._recheck])
