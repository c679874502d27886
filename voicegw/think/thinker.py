"""Answers a question with the model and the tools that its chat may use."""

from dataclasses import replace
from functools import cached_property

from voicegw.config import Config
from voicegw.exchange import ChatKey, Step
from voicegw.health import Probe
from voicegw.memory import Entry, Memory
from voicegw.providers.chat.building import is_demo
from voicegw.providers.chat.interface import ChatModel, Usage
from voicegw.storage.database import Database
from voicegw.think import ledger, prompting
from voicegw.think.chat_window import ChatWindow
from voicegw.think.delegate import DELEGATE, delegate_tool
from voicegw.think.loop import Loop
from voicegw.think.mcp import McpTools
from voicegw.think.memory_tools import MemoryTools
from voicegw.think.reminder_tools import ReminderTools
from voicegw.think.tool import Outcome, Scope, Tool, tool_tokens
from voicegw.think.toolbox import Toolbox, Waiting
from voicegw.think.values import Answer, Listener, Question
from voicegw.think.wording import say
from voicegw.timings.stopwatch import Stopwatch

MAX_ROUNDS = 6
_MAX_DIRECT_SCHEMA_TOKENS = 1000  # MCP schemas beyond this, or a twelfth of the window, are for delegated tasks only


class Thinker:
    def __init__(self, config: Config, database: Database, memory: Memory, model: ChatModel) -> None:
        self._config, self._database, self._memory, self._model = config, database, memory, model
        self._memory_tools = MemoryTools(memory)
        self._reminder_tools = ReminderTools(config, database)
        self._mcp = McpTools(config, database)
        actions = self._memory_tools.actions | self._reminder_tools.actions | self._mcp.actions
        self._empty_toolbox = Toolbox(database, actions, ())

    async def warm(self) -> None:
        await self._mcp.warm()

    def probes(self) -> list[Probe]:
        return self._mcp.probes()

    async def aclose(self) -> None:
        await self._mcp.aclose()

    async def answer(self, question: Question, step: Step, listener: Listener, stopwatch: Stopwatch) -> Answer:
        """Each round of the model and each tool call is a step, so a restart repeats neither. Raises ProviderError."""
        question = replace(question, doubtful=prompting.is_doubtful(question))
        loop = await self._loop(Scope(question, prompting.language_of(question), step), listener, stopwatch)
        loop.entries.append(prompting.user_entry(question))
        return await loop.run(MAX_ROUNDS)

    async def keep(self, question: Question, answer: Answer) -> None:
        if answer.entries:
            await self._memory.record(question.chat, question.key, answer.entries)

    async def claim(self, chat: ChatKey, approval_id: str, user_id: int | None, key: str) -> bool:
        """Uses up an approval if it is open and this user's. The same `key` gets the same answer again."""
        return await self._database.write(ledger.claim_approval, chat, approval_id, user_id, key)

    async def settle(
        self, question: Question, approval_id: str, accepted: bool, step: Step, listener: Listener, stopwatch: Stopwatch
    ) -> Answer:
        """Carries out or drops the change behind a claimed approval, and has the model report it."""
        stored = await step("approval", lambda: self._database.read(ledger.read_claimed, question.chat, approval_id))
        if stored is None:
            listener.text(closed := say(prompting.language_of(question), "closed"))
            return Answer(closed, "none", Usage())
        waiting = Waiting.from_json(stored)
        # The doubt carries over, since the model may go on to act on the same transcript.
        scope = Scope(replace(question, doubtful=waiting.doubtful), waiting.language, step)
        loop = await self._loop(scope, listener, stopwatch)
        outcome = Outcome("The user declined, so it was not done. Do not try again.", [say(scope.language, "declined")])
        if accepted:
            outcome = await self._empty_toolbox.carry_out(waiting.change, scope, approval_id)
        if waiting.call.name == DELEGATE:
            text = f"The step that waited: {waiting.change.ask}\n{outcome.text}\nNo later step of the task was done."
            outcome = replace(outcome, text=text)
        call = replace(waiting.call, id=scope.key("call")[:9])  # some servers take ids of nine characters only
        pressed = f"[Pressed the button to {'approve' if accepted else 'decline'}.]"
        loop.entries.append(Entry("user", pressed, question.time, speaker=question.speaker))
        loop.entries.append(Entry("assistant", "", question.time, tool_calls=(call,)))
        loop.add_result(call, outcome, question.time)
        return await loop.run(MAX_ROUNDS)

    @cached_property
    def _is_demo(self) -> bool:
        return is_demo(self._config)

    async def _loop(self, scope: Scope, listener: Listener, stopwatch: Stopwatch) -> Loop:
        stopwatch.switch("llm")
        question, has_tools = scope.question, self._model.supports_tools
        clock = prompting.clock(question.time, self._config.zone(question.settings))
        tools = await self._tools(question, clock) if has_tools else []
        instructions = prompting.instructions(
            question, self._config.system_prompt, is_demo=self._is_demo, has_tools=has_tools
        )
        window = ChatWindow(self._memory, question.chat, instructions, clock, tools, stopwatch)
        return Loop(self._model, window, replace(self._empty_toolbox, tools=tools), scope, listener)

    async def _tools(self, question: Question, clock: str) -> list[Tool]:
        """A small MCP server's tools are offered directly, which saves the two model calls of a delegated task."""
        direct: list[Tool] = []
        unseen: list[Tool] = []
        room = min(self._model.context_length // 12, _MAX_DIRECT_SCHEMA_TOKENS)
        for tools in await self._mcp.tools(question):
            (direct if tool_tokens([*direct, *tools]) <= room else unseen).extend(tools)
        for_tasks = replace(self._empty_toolbox, tools=[self._memory_tools.recall, *direct, *unseen])
        delegate = delegate_tool(self._model, for_tasks, unseen, clock)
        return [*self._memory_tools.tools, *self._reminder_tools.tools, delegate, *direct]
