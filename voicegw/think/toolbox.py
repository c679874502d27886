"""Runs the model's tool calls as checkpointed steps, and holds back the changes that need a button press."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace

from voicegw.errors import InputError
from voicegw.exchange import Json
from voicegw.providers.chat.interface import ToolCall
from voicegw.storage.database import Database
from voicegw.think import ledger
from voicegw.think.tool import Action, Change, Outcome, Scope, Tool, checkpointed, parse_arguments
from voicegw.think.values import Approval
from voicegw.think.wording import Language

_HELD = "Not done yet. The user gets a button to approve it: tell them so, and do not call it again."


@dataclass(frozen=True)
class Waiting:
    """All that a later turn needs to finish a held change."""

    change: Change
    call: ToolCall  # as the conversation saw it: for a change inside a delegated task, the call to delegate
    language: Language
    doubtful: bool

    @classmethod
    def from_json(cls, stored: Json) -> "Waiting":
        return cls(Change(**stored["change"]), ToolCall(**stored["call"]), stored["language"], stored["doubtful"])


@dataclass(frozen=True)
class Toolbox:
    database: Database
    actions: Mapping[str, Action]
    tools: Sequence[Tool]

    async def run(self, call: ToolCall, scope: Scope, nth: int) -> Outcome:
        """The loop's `nth` call of this tool. A bad call comes back as an error for the model."""
        origin = scope.call or call
        scope = replace(scope, call=origin)
        resolved = await checkpointed(scope, f"{scope.path}call", lambda: self._resolve(call, scope, nth))
        if isinstance(resolved, Outcome):
            return resolved
        if resolved.ask is None:
            return await self.carry_out(resolved, scope, scope.key(scope.path))
        key = scope.key(resolved.action, resolved.details)  # so a model that repeats itself gets one button
        waiting = asdict(Waiting(resolved, origin, scope.language, scope.question.doubtful))
        await self.database.write(ledger.open_approval, scope.question.chat, key, scope.question.user_id, waiting)
        return Outcome(_HELD, approvals=[Approval(key, resolved.ask)])

    async def carry_out(self, change: Change, scope: Scope, key: str) -> Outcome:
        action = self.actions[change.action]
        outcome = await checkpointed(scope, f"change:{key}", lambda: action(change.details, scope, key))
        assert isinstance(outcome, Outcome)
        return outcome

    async def _resolve(self, call: ToolCall, scope: Scope, nth: int) -> Outcome | Change:
        tool = next((tool for tool in self.tools if tool.name == call.name), None)
        if tool is None:
            raise InputError("there is no tool of that name; use one that is offered")
        if tool.max_calls and nth > tool.max_calls:
            raise InputError(f"{tool.name} may be called only {tool.max_calls} times for one message")
        return await tool.resolve(parse_arguments(call.arguments), scope)
