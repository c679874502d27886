"""The bounded loop: the model writes, its tools run, and it writes again, until there is an answer."""

import time
from collections import Counter
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import asdict, astuple, dataclass, replace
from typing import Protocol

import structlog

from voicegw.errors import InputError, ProviderError, RequestTooLargeError
from voicegw.exchange import Json
from voicegw.memory import Entry
from voicegw.memory.recall.quoting import is_quotation
from voicegw.providers.chat.interface import ChatModel, ChatRequest, Completion, Restart, ToolCall, Usage
from voicegw.think.tool import Outcome, Scope, parse_arguments
from voicegw.think.toolbox import Toolbox
from voicegw.think.values import Answer, Listener
from voicegw.think.wording import say

log = structlog.get_logger()

MAX_CALLS_PER_ROUND = 10
_MAX_SHRINKS = 4
_BULKY_CHARS = 1000
_BETWEEN_ROUNDS = "\n\n"


class Window(Protocol):
    """Where a loop's prompts come from."""

    async def request(self, entries: Sequence[Entry], *, must_answer: bool) -> ChatRequest: ...

    def note_usage(self, usage: Usage) -> None:
        """What the latest request cost."""

    def shrink(self, error: RequestTooLargeError) -> bool:
        """False if the latest request cannot be made smaller."""


@dataclass(frozen=True)
class _Round:
    text: str
    calls: tuple[ToolCall, ...]
    usage: Usage
    model: str
    time: float


class _Script:
    """Passes the rounds' text to the listener as one reply."""

    def __init__(self, listener: Listener | None) -> None:
        self._listener = listener
        self.earlier = ""
        self.current = ""

    def write(self, delta: str) -> None:
        if not (delta := delta if self.current else delta.lstrip()):
            return
        if self._listener:
            self._listener.text(_BETWEEN_ROUNDS + delta if self.earlier and not self.current else delta)
        self.current += delta

    def void_round(self) -> None:
        if self.current and self._listener:
            self._listener.restart()
            if self.earlier:
                self._listener.text(self.earlier)
        self.current = ""

    def end_round(self) -> None:
        self.earlier = _BETWEEN_ROUNDS.join(filter(None, [self.earlier, self.current]))
        self.current = ""


class Loop:
    def __init__(
        self, model: ChatModel, window: Window, toolbox: Toolbox, scope: Scope, listener: Listener | None = None
    ) -> None:
        self._model, self._window, self._toolbox, self._scope = model, window, toolbox, scope
        self._script = _Script(listener)
        self.entries: list[Entry] = []
        self.outcomes: list[Outcome] = []

    async def run(self, max_rounds: int) -> Answer:
        """Raises the model's ProviderError, unless there is something to confirm or the rounds ran out."""
        usages = []
        times_called: Counter[str] = Counter()
        for number in range(1, max_rounds + 1):
            said = await self._round(number, must_answer=number == max_rounds)
            usages.append(said.usage)
            self.entries.append(Entry("assistant", said.text, said.time, tool_calls=tuple(map(_sendable, said.calls))))
            if not said.calls:
                break
            for place, call in enumerate(said.calls):
                times_called[call.name] += 1
                scope = self._scope.within(f"tool:{number}.{place}")
                self.add_result(call, await self._toolbox.run(call, scope, times_called[call.name]), said.time)
        usages += [outcome.usage for outcome in self.outcomes]
        archived = [Entry("tool", text, said.time) for outcome in self.outcomes for text in outcome.archived]
        return Answer(
            text=self._script.earlier,
            model=said.model,
            usage=Usage(*map(sum, zip(*map(astuple, usages), strict=True))),
            approvals=tuple(dict.fromkeys(each for outcome in self.outcomes for each in outcome.approvals)),
            confirmations=tuple(dict.fromkeys(each for outcome in self.outcomes for each in outcome.confirmations)),
            entries=(*self.entries[:-1], *archived, self.entries[-1]),
        )

    def add_result(self, call: ToolCall, outcome: Outcome, when: float) -> None:
        self.outcomes.append(outcome)
        self.entries.append(entry := Entry("tool", outcome.text, when, tool_call_id=call.id))
        self._scope.bulky.extend(outcome.archived)
        if len(outcome.text) > _BULKY_CHARS and not is_quotation(entry):
            self._scope.bulky.append(outcome.text)

    async def _round(self, number: int, *, must_answer: bool) -> _Round:
        async def work() -> Json:
            return asdict(await self._write(must_answer))

        stored = await self._scope.step(f"{self._scope.path}model:{number}", work)
        calls = tuple(ToolCall(**call) for call in stored["calls"])
        said = _Round(stored["text"], calls, Usage(**stored["usage"]), stored["model"], stored["time"])
        if not self._script.current:  # an earlier run of this turn wrote it
            self._script.write(said.text)
        self._script.end_round()
        return said

    async def _write(self, must_answer: bool) -> _Round:
        try:
            completion = await self._complete(must_answer)
        except ProviderError as error:
            # A failure notice would hide what the tools did, and invite the user to ask for it again.
            if not must_answer and not any(outcome.confirmations or outcome.approvals for outcome in self.outcomes):
                raise
            log.warning("model_failed_after_tools", cause=str(error))
            self._script.void_round()
            completion = Completion("", (), Usage(), "none")
        calls = () if must_answer else completion.tool_calls[:MAX_CALLS_PER_ROUND]
        if not calls and not self._script.current:
            self._script.write(say(self._scope.language, "unfinished"))
        return _Round(self._script.current, calls, completion.usage, completion.model, time.time())

    async def _complete(self, must_answer: bool) -> Completion:
        for _ in range(_MAX_SHRINKS):
            try:
                return await self._stream(must_answer)
            except RequestTooLargeError as error:
                self._script.void_round()
                if not self._window.shrink(error):
                    raise
        return await self._stream(must_answer)

    async def _stream(self, must_answer: bool) -> Completion:
        request = await self._window.request(self.entries, must_answer=must_answer)
        chosen = self._scope.question.settings.model
        if chosen in self._model.choices:  # the config may have changed since the chat chose
            request = replace(request, preferred_model=chosen)
        async with aclosing(self._model.stream(request)) as events:
            async for event in events:
                if isinstance(event, Completion):
                    self._window.note_usage(event.usage)
                    return event
                if isinstance(event, Restart):
                    self._script.void_round()
                else:
                    self._script.write(event)
        raise ProviderError("the model's stream ended early", retryable=True)


def _sendable(call: ToolCall) -> ToolCall:
    """Some servers refuse any history that holds broken arguments, which would end the chat for good."""
    try:
        return call if parse_arguments(call.arguments) else replace(call, arguments="{}")
    except InputError:
        return replace(call, arguments="{}")
