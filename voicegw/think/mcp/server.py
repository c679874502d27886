"""Keeps one MCP server connected, and puts a deadline on everything asked of it."""

import asyncio
import importlib
import time
from contextlib import suppress
from typing import TYPE_CHECKING

import structlog

from voicegw.errors import ProviderError
from voicegw.exchange import Json
from voicegw.think.mcp.address import Address, Listed, Result

if TYPE_CHECKING:
    from voicegw.think.mcp.session import Session

log = structlog.get_logger()

_RECONNECT_AFTER_S = 30
_ALIVE_WITHIN_S = 10


class UnknownOutcomeError(ProviderError):
    """The call was sent and no result came back, so it may or may not have had its effect."""


class _Link:
    """One connection, held by a task of its own because the package must leave it in the task that entered it."""

    def __init__(self, name: str, address: Address) -> None:
        self.session: Session | None = None
        self.tools: list[Listed] | None = None
        self.problem = "the connection was closed"
        self.settled = asyncio.Event()  # connected, or failed to
        self.started_at = time.monotonic()
        self._name, self._address = name, address
        self._deadline: asyncio.Timeout | None = None
        self._is_closing = False
        self.task = asyncio.create_task(self._hold())

    @property
    def is_over(self) -> bool:
        return self._is_closing or self.task.done()

    def close(self) -> None:
        """Cancels once only: a second cancellation would cut short the package's ending of the process."""
        if not self.is_over and not (self._deadline and self._deadline.expired()):
            self.task.cancel()
        self._is_closing = True

    async def _hold(self) -> None:
        try:
            # The import takes most of a second, which the event loop cannot spare.
            await asyncio.to_thread(importlib.import_module, "voicegw.think.mcp.session")
            from voicegw.think.mcp.session import connect

            self._deadline = asyncio.timeout(self._address.settings.connect_timeout)
            async with self._deadline, connect(self._address) as session:
                self.tools = await session.list_tools()
                self._deadline.reschedule(None)
                self.session = session
                self.settled.set()
                await asyncio.Future()
        except Exception as error:  # the package lets its transports' own errors through
            self.problem = _describe(error)
            log.warning("mcp_server_failed", server=self._name, cause=self.problem)
        finally:
            self.session = None
            self.settled.set()


class Server:
    def __init__(self, name: str, address: Address) -> None:
        self.name, self.address = name, address
        self._tools: list[Listed] = []
        self._links: list[_Link] = []  # the current one last, after any that are still closing
        self._calls_in_flight = 0

    async def tools(self, patience_s: float) -> list[Listed]:
        """The latest listing, which outlives an outage so that prompts keep their prefix.

        Only the first attempt to connect is waited for, and only for its first `patience_s`.
        """
        is_due = not self._links or time.monotonic() - self._links[-1].started_at > _RECONNECT_AFTER_S
        link = self._link() if is_due else self._links[-1]
        if not link.settled.is_set() and len(self._links) == 1:
            with suppress(TimeoutError):
                await asyncio.wait_for(link.settled.wait(), link.started_at + patience_s - time.monotonic())
        if link.tools is not None:
            self._tools = link.tools
        return self._tools

    async def check(self) -> str:
        await self._live_session()
        return f"{len(await self.tools(0))} tools"

    async def call(self, tool: str, arguments: Json) -> Result:
        """Sends the call at most once. Raises UnknownOutcomeError, or ProviderError if it was not sent."""
        session = await self._live_session()
        self._calls_in_flight += 1
        try:
            async with asyncio.timeout(self.address.settings.timeout):
                result = await session.call(tool, arguments)
        except Exception as error:
            raise UnknownOutcomeError(f"MCP server {self.name}: {_describe(error)}") from None
        finally:
            self._calls_in_flight -= 1
        return Result(self.address.without_secrets(result.text), result.is_error)

    async def aclose(self) -> None:
        for link in self._links:
            link.close()
        if self._links:
            await asyncio.wait([link.task for link in self._links])

    async def _live_session(self) -> "Session":
        """A call is never resent, so a connection that died while idle must be found out before it."""
        link = self._link()
        if session := link.session:
            if self._calls_in_flight:  # a server busy with another call may look dead, and must not be ended
                return session
            try:
                async with asyncio.timeout(min(_ALIVE_WITHIN_S, self.address.settings.timeout)):
                    link.tools = await session.list_tools()
                return session
            except Exception:
                link.close()
                link = self._link()
        await link.settled.wait()
        if link.session is None:
            fix = f"Check tools.mcp_servers.{self.name}, and try its command or url by hand."
            raise ProviderError(f"MCP server {self.name} cannot be reached: {link.problem}", fix=fix)
        return link.session

    def _link(self) -> _Link:
        if not self._links or self._links[-1].is_over:
            closing = [link for link in self._links[:-1] if not link.task.done()]
            self._links = [*closing, *self._links[-1:], _Link(self.name, self.address)]
        return self._links[-1]


def _describe(error: BaseException) -> str:
    """A foreign error's own text may quote arguments or a URL with a key in it."""
    if isinstance(error, BaseExceptionGroup):
        return _describe(error.exceptions[0])
    if isinstance(error, ProviderError):
        return error.cause
    if isinstance(error, TimeoutError):
        return "no answer in time"
    return error.strerror if isinstance(error, OSError) and error.strerror else type(error).__name__
