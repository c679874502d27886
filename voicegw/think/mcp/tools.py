"""Offers the configured MCP servers' tools to the chats that may use them."""

import asyncio
import hashlib
import json
import re
from functools import partial

import regex
import structlog

from voicegw.config import Config
from voicegw.errors import InputError, ProviderError
from voicegw.exchange import Json
from voicegw.health import Probe
from voicegw.memory.entries import storable
from voicegw.storage.database import Database
from voicegw.think import ledger
from voicegw.think.mcp.address import Address, Listed, Result
from voicegw.think.mcp.server import Server, UnknownOutcomeError
from voicegw.think.tool import Action, Change, Outcome, Scope, Tool
from voicegw.think.values import Question
from voicegw.think.wording import say

log = structlog.get_logger()

MAX_OUTPUT_CHARS = 1_000_000
MAX_SHOWN_CHARS = 3500  # an approval must fit in one Telegram message
_MAX_NAME_CHARS = 64
_MAX_DESCRIPTION_CHARS = 1000
_START_UP_PATIENCE_S = 5
# Characters that could hide or reorder what an approval shows. Malayalam needs the two joiners.
_INVISIBLE = regex.compile(r"(?![\n\u200c\u200d])[\p{C}\p{Zl}\p{Zp}]")
_UNKNOWN = "the call was sent and no result came back, so it may or may not have happened. Tell the user; do not retry."


class McpTools:
    def __init__(self, config: Config, database: Database) -> None:
        self._database = database
        self._servers = {name: Server(name, Address.of(name, config)) for name in config.tools.mcp_servers}
        self.actions: dict[str, Action] = {"mcp": self._call}

    async def warm(self) -> None:
        await asyncio.gather(*(server.tools(_START_UP_PATIENCE_S) for server in self._servers.values()))

    def probes(self) -> list[Probe]:
        return [Probe("tools", f"MCP server {name}", server.check) for name, server in self._servers.items()]

    async def aclose(self) -> None:
        await asyncio.gather(*(server.aclose() for server in self._servers.values()))

    async def tools(self, question: Question) -> list[list[Tool]]:
        """For each server that this chat may use, its tools."""
        servers = [server for server in self._servers.values() if _may_use(server, question)]
        listings = await asyncio.gather(*(server.tools(_START_UP_PATIENCE_S) for server in servers))
        return [[_tool(server.name, each) for each in listed] for server, listed in zip(servers, listings, strict=True)]

    async def _call(self, details: Json, scope: Scope, key: str) -> Outcome:
        server = self._servers.get(details["server"])
        if server is None or not _may_use(server, scope.question):
            raise InputError("this chat may no longer use that tool, so it was not run")

        def told(line: str) -> list[str]:
            name = f"{details['server']}: {details['tool']}"
            return [] if details["is_read_only"] else [say(scope.language, line, tool=name)]

        try:
            if not await self._database.write(ledger.begin_run, scope.question.chat, key):
                raise UnknownOutcomeError(f"a call to MCP server {server.name} was cut off by a restart")
            await self._database.flush()  # so that not even a power cut can lead to a second call
            result = await server.call(details["tool"], details["arguments"])
        except UnknownOutcomeError as error:
            log.warning("mcp_outcome_unknown", cause=str(error))
            return Outcome.error(_UNKNOWN, *told("unknown"))
        except ProviderError:
            return Outcome.error("its server cannot be reached, so the tool was not run", *told("failed"))
        if result.is_error:
            return Outcome.error(_output(result), *told("failed"))
        return Outcome(_output(result), told("ran"))


def _may_use(server: Server, question: Question) -> bool:
    chat_id = question.chat.partition(":")[0]
    return question.is_owner_chat or chat_id in map(str, server.address.settings.chats)


def _tool(server: str, listed: Listed) -> Tool:
    name = f"{server}__{listed.name}"
    # MCP allows names that models' APIs refuse. The digest keeps apart those that would then look alike.
    if (safe := re.sub(r"[^A-Za-z0-9_-]", "_", name)[:_MAX_NAME_CHARS]) != name:
        name = f"{safe[: _MAX_NAME_CHARS - 7]}_{hashlib.sha256(name.encode()).hexdigest()[:6]}"
    description = " ".join(listed.description.split())[:_MAX_DESCRIPTION_CHARS]
    return Tool(name, description, {"properties": {}} | listed.parameters, partial(_resolve, server, listed))


async def _resolve(server: str, listed: Listed, arguments: Json, scope: Scope) -> Change:
    if missing := [name for name in listed.parameters.get("required") or () if name not in arguments]:
        raise InputError(f"these arguments are required: {', '.join(missing)}")
    details = {"server": server, "tool": listed.name, "arguments": arguments, "is_read_only": listed.is_read_only}
    if listed.is_read_only:
        return Change("mcp", details)
    exact = json.dumps(arguments, ensure_ascii=False, indent=1)
    ask = say(scope.language, "run?", tool=f"{server}: {listed.name}", arguments=exact)
    ask = _INVISIBLE.sub(lambda found: json.dumps(found[0])[1:-1], ask)
    if len(ask) > MAX_SHOWN_CHARS:
        raise InputError(f"the user must read the arguments to approve them; keep under {MAX_SHOWN_CHARS} characters")
    return Change("mcp", details, ask)


def _output(result: Result) -> str:
    text, half = result.text, MAX_OUTPUT_CHARS // 2
    if len(text) > MAX_OUTPUT_CHARS:
        text = f"{text[:half]}\n[... {len(text) - MAX_OUTPUT_CHARS} characters dropped ...]\n{text[-half:]}"
    return storable(text) or "Done, with no output."
