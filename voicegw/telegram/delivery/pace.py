"""Keeps sends within Telegram's rates: first come, first served, and in order within a chat."""

import asyncio
import time
from collections.abc import Callable

from asyncio_throttle.throttler import Throttler

_OVERALL_PER_S = 30
_BURST = 4
_PRIVATE_GAP_S, _GROUP_GAP_S = 1, 3
_HINTS_PER_S = 20
_IDLE_S = 60


class ChatPace:
    def __init__(self, chat_id: int) -> None:
        self.lock = asyncio.Lock()  # held for a whole send, retries included
        self.throttler = Throttler(_BURST, _BURST * (_PRIVATE_GAP_S if chat_id > 0 else _GROUP_GAP_S))
        self.hints_resume_at = 0.0
        self.used_at = time.monotonic()


class Pace:
    """Messages and edits use the budget. Hints, which are chat actions and drafts, are dropped when it is busy."""

    def __init__(self, processes: Callable[[], int]) -> None:
        self._processes = processes
        self._overall = Throttler(_OVERALL_PER_S)
        self._line = asyncio.Lock()  # Throttler alone serves its waiters in any order
        self._chats: dict[int, ChatPace] = {}
        self._swept_at = self._hint_second = time.monotonic()
        self._hints = 0

    def of(self, chat_id: int) -> ChatPace:
        now = time.monotonic()
        if now - self._swept_at > _IDLE_S:
            self._swept_at = now
            self._chats = {
                known: chat
                for known, chat in self._chats.items()
                if chat.lock.locked() or now < max(chat.used_at + _IDLE_S, chat.hints_resume_at)
            }
        if chat_id not in self._chats:
            self._chats[chat_id] = ChatPace(chat_id)
        self._chats[chat_id].used_at = now
        return self._chats[chat_id]

    async def wait_for_message(self, chat: ChatPace) -> None:
        await chat.throttler.acquire()
        async with self._line:
            self._overall.rate_limit = max(_OVERALL_PER_S // self._processes(), 1)
            await self._overall.acquire()

    def allows_hint(self, chat: ChatPace) -> bool:
        now = time.monotonic()
        if now - self._hint_second > 1:
            self._hint_second, self._hints = now, 0
        if self._line.locked() or chat.lock.locked() or now < chat.hints_resume_at or self._hints >= _HINTS_PER_S:
            return False
        self._hints += 1
        return True
