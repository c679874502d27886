"""One model on Groq or another OpenAI-style server."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from dataclasses import replace
from typing import TYPE_CHECKING

import structlog

from voicegw.config.providers import Endpoint
from voicegw.errors import ProviderError, RequestTooLargeError
from voicegw.exchange import Json
from voicegw.providers.chat.interface import ChatRequest, Completion, Event
from voicegw.providers.chat.pacing import Pacer
from voicegw.providers.chat.settings import ModelSettings
from voicegw.providers.chat.wire import StreamReader, request_body
from voicegw.providers.client import SDK_ROOT, Client, provider_errors
from voicegw.providers.failures import (
    DroppedConnectionError,
    OutputCapError,
    ProviderTimeoutError,
    RateLimitedError,
    ToolsUnsupportedError,
    held_back,
)

if TYPE_CHECKING:
    import groq

_OUTPUT_LIMIT_SHARE = 0.8  # a cap of 800 is known to pass a limit of 1,000
_TRAILER_S = 1  # for the usage that follows the last of the answer
_LISTING_S = 5

log = structlog.get_logger()


class ServerModel:
    def __init__(self, settings: ModelSettings, endpoint: Endpoint, pacer: Pacer, budget_tokens: int) -> None:
        """`budget_tokens` is what prompts are built to fit, which may be more than this model takes."""
        self.settings = settings
        self.supports_tools = True
        self.max_output_tokens = settings.max_output_tokens
        self._endpoint, self._pacer, self._client = endpoint, pacer, Client(endpoint)
        self._is_smaller = settings.context_length < budget_tokens
        self._highest_cap = settings.max_output_tokens if self._is_smaller else settings.context_length

    def wait_s(self, request: ChatRequest) -> float:
        return self._pacer.wait_s(_rough_tokens(self._fitted(request)))

    def has_line(self) -> bool:
        return self._pacer.held > 0

    async def attempt(self, request: ChatRequest, within_s: float) -> AsyncGenerator[Event, None]:
        deadline = asyncio.get_running_loop().time() + within_s
        while True:
            try:
                fitted = self._fitted(request)
                stream, deadline = await self._open(fitted, deadline)
                break
            except (OutputCapError, ToolsUnsupportedError) as error:
                self._adapt(fitted, error)
        try:
            async with aclosing(self._read(stream, fitted, deadline)) as events:
                async for event in events:
                    if isinstance(event, Completion):
                        self._pacer.note_usage(event.usage)
                    yield event
        finally:
            await stream.close()

    async def offered_models(self) -> list[str]:
        with suppress(ProviderError, KeyError, TypeError, ValueError), provider_errors(self.settings.name):
            async with asyncio.timeout(_LISTING_S):
                listing = await (await self._client.sdk()).get(f"{SDK_ROOT}/models", cast_to=dict[str, object])
            return sorted(str(model["id"]) for model in listing["data"])  # type: ignore[attr-defined]
        return []

    async def warm(self) -> None:
        await self._client.sdk()

    async def aclose(self) -> None:
        await self._client.aclose()

    def _fitted(self, request: ChatRequest) -> ChatRequest:
        cap = min(request.max_output_tokens, self._highest_cap)
        return replace(request, max_output_tokens=cap, tools=request.tools if self.supports_tools else ())

    def _adapt(self, sent: ChatRequest, error: OutputCapError | ToolsUnsupportedError) -> None:
        """Learns from the refusal, or raises it if the next request would be the same."""
        if isinstance(error, OutputCapError):
            self._highest_cap = min(self._highest_cap, max(1, int(error.limit_tokens * _OUTPUT_LIMIT_SHARE)))
            self.max_output_tokens = min(self.max_output_tokens, self._highest_cap)
        else:
            self.supports_tools = False
        if self._fitted(sent) == sent:
            raise error
        log.warning("model_request_adapted", model=self.settings.name, cause=error.cause)

    async def _open(self, request: ChatRequest, deadline: float) -> "tuple[groq.AsyncStream[Json], float]":
        """Waits for its turn and sends. Also returns the deadline, since this model's own clock starts only then."""
        name, tokens = self.settings.name, _rough_tokens(request)
        if self._is_smaller and tokens > (size := self.settings.context_length):  # Ollama would cut it silently
            raise RequestTooLargeError(f"the request is over the context_length of {name}", limit_tokens=size)
        wait_s = self._pacer.wait_s(tokens)
        if wait_s and asyncio.get_running_loop().time() + wait_s > deadline:
            raise held_back(name, wait_s)
        self._pacer.reserve(tokens)
        try:
            await self._pacer.hold(wait_s)
            sdk = await self._client.sdk()
            if self.settings.timeout_s:
                deadline = min(deadline, asyncio.get_running_loop().time() + self.settings.timeout_s)
            # llama.cpp closes its connection after a stream, unannounced. Finding it closed is not a try.
            with suppress(DroppedConnectionError):
                return await self._post(sdk, request, deadline), deadline
            return await self._post(sdk, request, deadline), deadline
        finally:
            self._pacer.release(tokens)

    async def _post(self, sdk: "groq.AsyncGroq", request: ChatRequest, deadline: float) -> "groq.AsyncStream[Json]":
        from groq import AsyncStream

        body = request_body(self.settings, self._endpoint, request)
        try:
            with provider_errors(self.settings.name):
                async with asyncio.timeout_at(self._next_deadline(deadline)):
                    # `chat.completions.create` would walk the type of every message, which is slow.
                    path = f"{SDK_ROOT}/chat/completions"
                    stream = await sdk.post(
                        path, cast_to=object, content=body, stream=True, stream_cls=AsyncStream[object]
                    )
        except RateLimitedError as error:
            self._pacer.note_refused(error, _rough_tokens(request))
            raise
        except ProviderTimeoutError:
            raise ProviderTimeoutError(f"{self.settings.name} timed out before it began to answer") from None
        self._pacer.note_accepted(stream.response.headers)
        return stream  # type: ignore[return-value]

    async def _read(
        self, stream: "groq.AsyncStream[Json]", request: ChatRequest, deadline: float
    ) -> AsyncGenerator[Event, None]:
        name = self.settings.name
        reader = StreamReader(name, request.max_output_tokens)
        try:
            with provider_errors(name):
                while True:
                    # A timeout must not span a `yield`: it would cancel whatever the caller is doing then.
                    async with asyncio.timeout_at(self._next_deadline(deadline, has_ended=bool(reader.finish_reason))):
                        chunk = await anext(stream, None)
                    if chunk is None:
                        break
                    for text in reader.feed(chunk):
                        yield text
        except (AttributeError, LookupError, TypeError, ValueError, RecursionError):
            raise ProviderError(f"{name} sent something that is not a chat stream", retryable=True) from None
        except ProviderError as error:
            if isinstance(error, RateLimitedError):
                self._pacer.note_refused(error, _rough_tokens(request))
            if not reader.finish_reason:  # otherwise the answer is whole, and only its usage is lost
                raise
        if not reader.finish_reason and "event-stream" not in stream.response.headers.get("content-type", ""):
            raise ProviderError(f"{name} did not answer with a stream", fix="Check the provider's base_url.")
        for event in reader.finish():
            yield event

    def _next_deadline(self, deadline: float, *, has_ended: bool = False) -> float:
        quiet_s = _TRAILER_S if has_ended else self.settings.quiet_s
        return min(deadline, asyncio.get_running_loop().time() + quiet_s) if quiet_s else deadline


def _rough_tokens(request: ChatRequest) -> int:
    """On the low side, so that no request is held back or turned down for nothing. The output cap counts."""
    characters = sum(len(message.get("content") or "") for message in request.messages) + len(str(request.tools))
    return characters // 4 + request.max_output_tokens
