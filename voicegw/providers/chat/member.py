"""What a chain needs from one model, be it on a server or local."""

from collections.abc import AsyncGenerator
from typing import Protocol

from voicegw.providers.chat.interface import ChatRequest, Event
from voicegw.providers.chat.settings import ModelSettings


class Member(Protocol):
    settings: ModelSettings
    supports_tools: bool
    max_output_tokens: int

    def wait_s(self, request: ChatRequest) -> float:
        """How long known rate limits would hold this request back."""

    def has_line(self) -> bool:
        """Whether other requests are being held back now."""

    def attempt(self, request: ChatRequest, within_s: float) -> AsyncGenerator[Event, None]:
        """One try, after that wait. It ends in a Completion or a ProviderError, and does not retry."""

    async def offered_models(self) -> list[str]:
        """What else could be named in its place, if that is known."""

    async def warm(self) -> None: ...

    async def aclose(self) -> None: ...
