"""Gets a message to its chat: paced, through outages, and mended where Telegram names a fault that we can mend."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import Any

import structlog
from aiogram.exceptions import TelegramBadRequest, TelegramMigrateToChat
from aiogram.methods import (
    EditMessageReplyMarkup,
    EditMessageText,
    SendDocument,
    SendMessage,
    SendVoice,
    TelegramMethod,
)

from voicegw.telegram.api import Api, OutageError, RefusedError, growing_waits_s, sit_out
from voicegw.telegram.delivery.pace import Pace

Send = SendMessage | SendVoice | SendDocument | EditMessageText | EditMessageReplyMarkup
log = structlog.get_logger()

_TEXT_TIMEOUT_S, _UPLOAD_TIMEOUT_S, _HINT_TIMEOUT_S = 20, 90, 5
_REFUSED_HINT_PAUSE_S = 30


class Courier:
    def __init__(self, api: Api, pace: Pace) -> None:
        self._api, self._pace = api, pace
        self._hints: set[asyncio.Task[None]] = set()

    async def send(self, message: Send, confirm: Callable[[], Awaitable[None]]) -> None:
        """`confirm` runs just before each try, and may raise to call it off. Raises RefusedError."""
        chat, waits_s = self._pace.of(int(message.chat_id or 0)), growing_waits_s()
        timeout_s = _UPLOAD_TIMEOUT_S if isinstance(message, SendVoice | SendDocument) else _TEXT_TIMEOUT_S
        async with chat.lock:
            while True:
                await self._pace.wait_for_message(chat)
                await confirm()
                method: TelegramMethod[Any] = message
                try:
                    await self._api.call(method, timeout_s)
                    return
                except OutageError as outage:
                    await sit_out(outage, waits_s)
                except RefusedError as refused:
                    if not (changes := _mend(message, refused)):
                        raise
                    log.warning("send_mended", cause=refused.cause)
                    message = message.model_copy(update=changes)

    def hint(self, chat_id: int, method: TelegramMethod[bool]) -> None:
        """Sends a chat action or draft in the background, unless Telegram is busy. Nothing depends on it."""
        if self._pace.allows_hint(self._pace.of(chat_id)):
            self.in_background(chat_id, method)

    def in_background(self, chat_id: int, method: TelegramMethod[bool]) -> None:
        task = asyncio.create_task(self._try_once(chat_id, method))
        self._hints.add(task)
        task.add_done_callback(self._hints.discard)

    async def _try_once(self, chat_id: int, method: TelegramMethod[bool]) -> None:
        try:
            await self._api.call(method, _HINT_TIMEOUT_S)
        except (OutageError, RefusedError) as error:
            pause_s = (error.retry_after_s or 1) if isinstance(error, OutageError) else _REFUSED_HINT_PAUSE_S
            self._pace.of(chat_id).hints_resume_at = time.monotonic() + pause_s

    async def aclose(self) -> None:
        for task in self._hints:
            task.cancel()
        await asyncio.gather(*self._hints, return_exceptions=True)


def _mend(message: Send, refused: RefusedError) -> dict[str, Any]:
    """Each change removes its own cause, so a send is mended only a few times."""
    refusal = refused.refusal
    if isinstance(refusal, TelegramMigrateToChat) and refusal.migrate_to_chat_id != message.chat_id:
        return {"chat_id": refusal.migrate_to_chat_id}
    if not isinstance(refusal, TelegramBadRequest):
        return {}
    # Telegram's 400s differ only in their wording.
    for wording, field in (("thread not found", "message_thread_id"), ("replied not found", "reply_parameters")):
        if wording in refusal.message and getattr(message, field, None):
            return {field: None}
    return {"entities": None} if getattr(message, "entities", None) else {}
