"""The page's own conversation with the assistant."""

import asyncio
import base64
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack
from dataclasses import asdict
from typing import TYPE_CHECKING

from voicegw.errors import InputError
from voicegw.exchange import ChatKey, Json
from voicegw.logs import redact

if TYPE_CHECKING:
    from voicegw.turn import Asked, Assistant

OpenAssistant = Callable[[], AbstractAsyncContextManager["Assistant"]]

CHAT: ChatKey = "dashboard"  # Telegram's chat ids are numbers, so this is nobody's chat
MAX_RECORDING_BYTES = 20 * 2**20
MAX_TEXT_CHARACTERS = 4096


class Trial:
    """Builds the assistant on first use, so looking at timings loads no model and needs no key."""

    def __init__(self, open_assistant: OpenAssistant) -> None:
        self._open_assistant = open_assistant
        self._assistant: Assistant | None = None
        self._closing = AsyncExitStack()
        self._one_turn = asyncio.Lock()
        self._starts_over = True

    async def ask(self, message: bytes | str) -> Json:
        from voicegw.turn import ask

        if not message.strip():
            raise InputError("Type or record something first.")
        if isinstance(message, str) and len(message) > MAX_TEXT_CHARACTERS:
            raise InputError(f"A message may have up to {MAX_TEXT_CHARACTERS:,} characters.")
        async with self._one_turn:
            if self._assistant is None:
                self._assistant = await self._closing.enter_async_context(self._open_assistant())
                await self._assistant.warm()  # or the first waterfall would show loading, not answering
            assistant = self._assistant
            if self._starts_over:
                await assistant.memory.start_new(CHAT)
                self._starts_over = False
            try:
                return _describe(await ask(assistant.pipeline, CHAT, message))
            finally:
                await assistant.pipeline.timings.flush()  # the page asks for its charts next

    def start_over(self) -> None:
        self._starts_over = True

    async def aclose(self) -> None:
        await self._closing.aclose()


def _describe(asked: "Asked") -> Json:
    return {
        "transcript": asdict(asked.transcript) if asked.transcript else None,
        "reply": asked.reply,
        "confirmations": asked.confirmations,
        "pieces": [asdict(piece) for piece in asked.pieces],
        "ogg_base64": base64.b64encode(asked.note.ogg_opus).decode() if asked.note else None,
        "speech_error": redact(str(asked.speech_error)) if asked.speech_error else None,
        "timings": asdict(asked.timings),
    }
