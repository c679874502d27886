"""What every tool looks like. One that changes something first resolves the call, so it can be approved and stored."""

import hashlib
import json
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Self

from pydantic_core import from_json

from voicegw.errors import InputError
from voicegw.exchange import Json, Step
from voicegw.memory.tokens import schema_tokens
from voicegw.providers.chat.interface import ToolCall, Usage
from voicegw.think.values import Approval, Question
from voicegw.think.wording import Language


@dataclass(frozen=True)
class Scope:
    """The turn that a tool works for."""

    question: Question
    language: Language  # of the lines that code makes
    step: Step
    path: str = ""  # starts the names of steps, to keep nested ones apart
    call: ToolCall | None = None  # the conversation's own call that is being served
    # Long tool output of this turn. Memory gets it only when the turn ends, and recall must find it before then.
    bulky: list[str] = field(default_factory=list)

    def within(self, name: str) -> Self:
        return replace(self, path=f"{self.path}{name}/")

    def key(self, *parts: object) -> str:
        """Names something within this turn, the same after a restart and without its text."""
        named = json.dumps([self.question.chat, self.question.key, *parts], sort_keys=True)
        return hashlib.sha256(named.encode()).hexdigest()[:20]


@dataclass(frozen=True)
class Outcome:
    text: str  # for the model
    confirmations: Sequence[str] = ()  # for the user
    approvals: Sequence[Approval] = ()
    archived: Sequence[str] = ()  # long output that the conversation never sees, kept for recall
    usage: Usage = field(default_factory=Usage)

    @classmethod
    def error(cls, reason: object, *confirmations: str) -> Self:
        return cls(f"Error: {reason}", confirmations)

    @classmethod
    def from_json(cls, stored: Json) -> Self:
        approvals = [Approval(**approval) for approval in stored["approvals"]]
        return cls(stored["text"], stored["confirmations"], approvals, stored["archived"], Usage(**stored["usage"]))


@dataclass(frozen=True)
class Change:
    """A checked call that has had no effect yet."""

    action: str  # names the Action that carries it out
    details: Json
    ask: str | None = None  # what the user must approve first, if anything


# Carries out a Change's details. Given the same key again, it has no second effect.
Action = Callable[[Json, Scope, str], Awaitable[Outcome]]


@dataclass(frozen=True)
class Tool:
    """`resolve` changes nothing, and raises InputError for a call that the model should mend."""

    name: str
    description: str
    parameters: Json
    resolve: Callable[[Json, Scope], Awaitable[Outcome | Change]]
    max_calls: int | None = None  # in one loop

    @property
    def schema(self) -> Json:
        function = {"name": self.name, "description": self.description, "parameters": self.parameters}
        return {"type": "function", "function": function}


async def checkpointed(scope: Scope, name: str, work: Callable[[], Awaitable[Outcome | Change]]) -> Outcome | Change:
    async def as_json() -> Json:
        try:
            return asdict(await work())
        except InputError as error:
            return asdict(Outcome.error(error))

    stored = await scope.step(name, as_json)
    return Change(**stored) if "action" in stored else Outcome.from_json(stored)


def strings(*required: str, **described: str) -> Json:
    """Parameters that are all text. Those not named in `required` are optional."""
    properties: Json = {name: {"type": "string"} for name in required}
    properties |= {name: {"type": "string", "description": about} for name, about in described.items()}
    return {"type": "object", "properties": properties} | ({"required": list(required)} if required else {})


def by_id() -> Json:
    return {"type": "object", "properties": {"id": {"type": "integer"}}, "required": ["id"]}


def tool_tokens(tools: Sequence[Tool]) -> int:
    return schema_tokens([tool.schema for tool in tools])


def parse_arguments(written: str) -> Json:
    try:
        arguments = from_json(written.strip() or "{}", allow_inf_nan=False)
    except ValueError as error:
        raise InputError(f"the arguments are not valid JSON: {error}") from None
    if not isinstance(arguments, dict):
        raise InputError("the arguments must be a JSON object")
    return arguments


def optional_text(arguments: Mapping[str, object], name: str) -> str:
    value = arguments.get(name)
    if not isinstance(value, str | None):
        raise InputError(f"{name} must be a string")
    return (value or "").replace("\0", "").strip()


def required_text(arguments: Mapping[str, object], name: str) -> str:
    if not (value := optional_text(arguments, name)):
        raise InputError(f"{name} is required")
    return value
