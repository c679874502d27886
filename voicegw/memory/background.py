"""Runs one kind of work behind the replies, for each chat one run at a time."""

import asyncio
import contextvars
from collections.abc import Awaitable, Callable
from contextlib import suppress

import structlog

from voicegw.exchange import ChatKey

# The reply that caused the work is usually still being spoken and sent, and needs the CPU more.
_SETTLE_S = 0.3
_AFTER_ERROR_S = 30

log = structlog.get_logger()


class Background:
    def __init__(self, name: str, work: Callable[[ChatKey], Awaitable[float | None]]) -> None:
        """`work` returns the seconds until it should run again, or None when nothing is left."""
        self._name = name
        self._work = work
        self._running: dict[ChatKey, tuple[asyncio.Task[None], asyncio.Event]] = {}

    @property
    def chats(self) -> list[ChatKey]:
        return list(self._running)

    def nudge(self, chat: ChatKey) -> None:
        """The work runs soon, and once more if it is running now."""
        if chat not in self._running:
            nudged = asyncio.Event()
            # An empty context, so that its log lines do not carry the id of the turn that happened to start it.
            task = asyncio.create_task(self._run(chat, nudged), name=self._name, context=contextvars.Context())
            self._running[chat] = task, nudged
        self._running[chat][1].set()

    async def stop(self, *chats: ChatKey) -> None:
        tasks = [self._running.pop(chat)[0] for chat in chats if chat in self._running]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _run(self, chat: ChatKey, nudged: asyncio.Event) -> None:
        wait_s: float | None = None
        while nudged.is_set() or wait_s is not None:
            with suppress(TimeoutError):
                async with asyncio.timeout(wait_s):
                    await nudged.wait()
                await asyncio.sleep(_SETTLE_S)
            nudged.clear()
            try:
                wait_s = await self._work(chat)
            except Exception:
                log.exception(f"{self._name}_crashed", chat=chat)
                wait_s = _AFTER_ERROR_S
        del self._running[chat]
