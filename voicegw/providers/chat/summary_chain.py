"""The summary's models, each tried once. Memory decides when to try again, and what to report."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from math import inf

from voicegw.errors import ProviderError, RequestTooLargeError
from voicegw.providers.chat.chain import Chain, all_failed
from voicegw.providers.chat.interface import ChatRequest, Event, Restart
from voicegw.providers.failures import held_back

_LONGEST_WAIT_S = 65  # a limit per minute has cleared by then


class SummaryChain(Chain):
    _area = "compression"

    @property
    def members(self) -> list["SummaryChain"]:
        """Each model alone."""
        return [SummaryChain([member]) for member in self._members]

    async def warm(self) -> None:
        """Nobody waits for the first summary."""

    async def stream(self, request: ChatRequest) -> AsyncGenerator[Event, None]:
        errors: list[ProviderError] = []
        for member in self._in_order(request):
            has_text = False
            try:
                if (wait_s := member.wait_s(request)) > _LONGEST_WAIT_S:
                    raise held_back(member.settings.name, wait_s)
                async with aclosing(member.attempt(request, inf)) as events:  # each has its own timeout
                    async for event in events:
                        has_text = isinstance(event, str)
                        yield event
                return
            except ProviderError as error:
                if isinstance(error, RequestTooLargeError):  # a smaller piece will pass
                    raise
                errors.append(error)
            if has_text:
                yield Restart()
        raise all_failed(errors)
