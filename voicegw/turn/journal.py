"""A turn's finished steps."""

from collections.abc import Awaitable, Callable
from typing import Any, TypeVar, cast

T = TypeVar("T")

SEND = "send:"  # starts the name of every step that shows something in the chat


class Journal:
    """Keeps results in memory only, which is all that a turn outside the inbox needs."""

    def __init__(self, done: dict[str, Any] | None = None) -> None:
        self._done = done or {}

    async def step(self, name: str, work: Callable[[], Awaitable[T]]) -> T:
        if name not in self._done:
            self._done[name] = await work()
            await self._save(name, self._done[name])
        return cast(T, self._done[name])

    def results(self, prefix: str) -> list[Any]:
        return [result for name, result in sorted(self._done.items()) if name.startswith(prefix)]

    async def _save(self, name: str, result: Any) -> None:
        return
