"""What any chat model looks like to its callers, be it one server, a chain of fallbacks or the local demo."""

from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from typing import Protocol

from voicegw.errors import ProviderError
from voicegw.exchange import Json
from voicegw.health import Probe


@dataclass(frozen=True)
class ChatRequest:
    messages: Sequence[Json]
    max_output_tokens: int
    tools: Sequence[Json] = ()
    preferred_model: str | None = None  # one of the model's `choices`, to try first


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: str  # JSON, as the model wrote it


@dataclass(frozen=True)
class Usage:
    """Zero where the server reported nothing."""

    prompt_tokens: int = 0
    completion_tokens: int = 0
    cached_tokens: int = 0


@dataclass(frozen=True)
class Restart:
    """The text streamed so far is void: that attempt failed, and another begins."""


@dataclass(frozen=True)
class Completion:
    text: str
    tool_calls: tuple[ToolCall, ...]
    usage: Usage
    model: str  # who really answered
    is_cut: bool = False  # the text reached the output cap, and ends in an ellipsis


Event = str | Restart | Completion


class ChatModel(Protocol):
    @property
    def choices(self) -> Sequence[str]:
        """The models that a request may prefer, the default first."""

    @property
    def context_length(self) -> int:
        """The most tokens that one request may use, output included."""

    @property
    def max_output_tokens(self) -> int:
        """The output cap that suits this model, reasoning included."""

    @property
    def supports_tools(self) -> bool: ...

    def stream(self, request: ChatRequest) -> AsyncGenerator[Event, None]:
        """Yields text as it is written, then one Completion. Raises ProviderError or RequestTooLargeError."""

    async def warm(self) -> None:
        """Pays the first call's costs ahead of it."""

    def probes(self) -> list[Probe]:
        """One real request to each model, fallbacks included."""

    async def aclose(self) -> None: ...


async def complete(model: ChatModel, request: ChatRequest) -> Completion:
    async with aclosing(model.stream(request)) as events:
        async for event in events:
            if isinstance(event, Completion):
                return event
    raise ProviderError("the model's stream ended early", retryable=True)
