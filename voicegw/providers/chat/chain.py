"""Several models that look like one: what the reply's chain and the summary's have in common."""

import time
from collections.abc import Sequence
from contextlib import aclosing
from functools import partial
from typing import ClassVar

from voicegw.errors import ProviderError
from voicegw.health import Area, Probe
from voicegw.providers.chat.interface import ChatRequest
from voicegw.providers.chat.member import Member
from voicegw.providers.failures import BadAnswerError, NoAccessError, ProviderTimeoutError, RateLimitedError, held_back

_PROBE_PROMPT = ({"role": "user", "content": "Answer with one word: what colour is grass?"},)
_PROBE_S = 90
_MODELS_NAMED = 12


class Chain:
    _area: ClassVar[Area]

    def __init__(self, members: Sequence[Member], on_request: Sequence[Member] = ()) -> None:
        """`on_request` are asked only by a request that prefers one of them."""
        self._members = members
        self._by_name = {member.settings.name: member for member in [*members, *on_request]}

    @property
    def choices(self) -> Sequence[str]:
        return list(self._by_name)

    @property
    def context_length(self) -> int:
        return self._members[0].settings.context_length

    @property
    def max_output_tokens(self) -> int:
        return self._members[0].max_output_tokens

    @property
    def supports_tools(self) -> bool:
        return self._members[0].supports_tools

    async def warm(self) -> None:
        for member in self._members:
            # A local fallback would hold hundreds of megabytes that may never be needed.
            if member.settings.endpoint or member is self._members[0]:
                await member.warm()

    def probes(self) -> list[Probe]:
        return [
            Probe(self._area, member.settings.name, partial(_diagnose, member), is_fallback=index > 0)
            for index, member in enumerate(self._members)
        ]

    async def aclose(self) -> None:
        for member in self._by_name.values():
            await member.aclose()

    def _in_order(self, request: ChatRequest) -> list[Member]:
        first = self._by_name.get(request.preferred_model or "", self._members[0])
        return [first, *(member for member in self._members if member is not first)]


def all_failed(errors: Sequence[ProviderError]) -> ProviderError:
    """One error for them all. It names a wait only if every model that can still answer did."""
    cause, fix = "; ".join(error.cause for error in errors), next((error.fix for error in errors if error.fix), "")
    if isinstance(first := errors[0], ProviderTimeoutError | BadAnswerError):
        return type(first)(cause, fix=fix)
    passing = [error for error in errors if error.retryable]
    wait_s = min((error.retry_after_s or 0 for error in passing), default=0) or None
    if passing and all(isinstance(error, RateLimitedError) for error in passing):
        return RateLimitedError(cause, retry_after_s=wait_s)
    return ProviderError(cause, fix=fix, retryable=bool(passing), retry_after_s=wait_s)


async def probe(member: Member) -> None:
    """One small real request. Raises ProviderError."""
    request = ChatRequest(_PROBE_PROMPT, member.max_output_tokens)
    if (wait_s := member.wait_s(request)) > _PROBE_S / 2:
        raise held_back(member.settings.name, wait_s)
    async with aclosing(member.attempt(request, _PROBE_S)) as events:
        async for _ in events:
            pass


async def _diagnose(member: Member) -> str:
    await member.warm()
    started = time.monotonic()
    try:
        await probe(member)
    except NoAccessError as error:
        offered = await member.offered_models()
        if offered and member.settings.model not in offered and len(offered) <= _MODELS_NAMED:
            raise NoAccessError(error.cause, fix=f"The server offers {', '.join(offered)}.") from None
        raise
    return f"answered in {time.monotonic() - started:.2f} s"
