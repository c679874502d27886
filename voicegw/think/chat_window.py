"""Prompts for the conversation itself, which memory builds."""

from collections.abc import Sequence

from voicegw.errors import RequestTooLargeError
from voicegw.exchange import ChatKey
from voicegw.memory import Entry, Memory, Prompt
from voicegw.providers.chat.interface import ChatRequest, Usage
from voicegw.think.prompting import ANSWER_NOW
from voicegw.think.tool import Tool
from voicegw.timings.stopwatch import Stopwatch


class ChatWindow:
    _latest: Prompt

    def __init__(
        self, memory: Memory, chat: ChatKey, instructions: str, clock: str, tools: Sequence[Tool], stopwatch: Stopwatch
    ) -> None:
        self._memory, self._chat, self._stopwatch = memory, chat, stopwatch
        self._instructions, self._clock = instructions, clock
        self._schemas = [tool.schema for tool in tools]

    async def request(self, entries: Sequence[Entry], *, must_answer: bool) -> ChatRequest:
        schemas, context = ([], f"{self._clock} {ANSWER_NOW}") if must_answer else (self._schemas, self._clock)
        with self._stopwatch.during("recall"):
            self._latest = await self._memory.prompt(
                self._chat, instructions=self._instructions, tools=schemas, turn=entries, context=context
            )
        return ChatRequest(self._latest.messages, self._latest.max_output_tokens, schemas)

    def note_usage(self, usage: Usage) -> None:
        self._memory.note_usage(self._latest, usage)

    def shrink(self, error: RequestTooLargeError) -> bool:
        return self._memory.shrink(self._latest, error)
