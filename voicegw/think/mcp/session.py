"""One connection to an MCP server. This is the only module that imports the `mcp` package."""

import json
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from http import HTTPStatus
from pathlib import Path
from typing import Any

import httpx2
from mcp import Client, MCPError, StdioServerParameters, stdio_client, types
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError

from voicegw.errors import ProviderError
from voicegw.exchange import Json
from voicegw.think.mcp.address import Address, Listed, Result

_MAX_PAGES = 50
_HTTP_S = 30
# Of a server's errors, only these say that it turned the call away rather than failed part of the way through.
_REFUSALS = (types.INVALID_PARAMS, types.METHOD_NOT_FOUND, types.INVALID_REQUEST)


class Session:
    def __init__(self, client: Client) -> None:
        self._client = client

    async def list_tools(self) -> list[Listed]:
        tools: list[types.Tool] = []
        cursor = None
        for _ in range(_MAX_PAGES):
            page = await self._client.list_tools(cursor=cursor)
            tools += page.tools
            if not (cursor := page.next_cursor):
                break
        return [_listed(tool) for tool in sorted(tools, key=lambda tool: tool.name)]

    async def call(self, name: str, arguments: Json) -> Result:
        """Whatever it raises leaves the call's effect unknown."""
        try:
            result = await self._client.call_tool(name, arguments)
        except MCPError as error:
            if type(error) is not MCPError or error.code not in _REFUSALS:
                raise
            return Result(error.message, is_error=True)
        text = "\n".join(map(_as_text, result.content))
        if not text and result.structured_content is not None:
            text = json.dumps(result.structured_content, ensure_ascii=False)
        return Result(text, result.is_error)


@asynccontextmanager
async def connect(address: Address) -> AsyncIterator[Session]:
    transport = _over_stdio(address) if address.settings.command else _over_http(address)
    try:
        async with Client(transport, cache=None, validate_tool_results=False) as client:
            yield Session(client)
    except* ConnectionClosedError:
        raise ProviderError("the server ended or closed the connection") from None


@asynccontextmanager
async def _over_stdio(address: Address) -> AsyncIterator[Any]:
    settings = address.settings
    # Besides `env`, the package passes on only HOME, PATH and the like.
    program = StdioServerParameters(
        command=str(settings.command), args=settings.args, env=settings.env, cwd=address.folder
    )
    # Servers print their arguments to standard error, and the log must hold no message text.
    with Path(os.devnull).open("w") as nowhere:
        async with stdio_client(program, nowhere) as streams:
            yield streams


@asynccontextmanager
async def _over_http(address: Address) -> AsyncIterator[Any]:
    status = 0

    async def note_status(response: httpx2.Response) -> None:
        nonlocal status  # the package reports a wrong key and a broken server in the same words
        if response.request.method == "POST":
            status = response.status_code

    # The caller's deadlines cover each request. A read timeout here would also end the idle event stream.
    timeout = httpx2.Timeout(_HTTP_S, read=None)
    http = httpx2.AsyncClient(
        headers=address.settings.headers, timeout=timeout, event_hooks={"response": [note_status]}
    )
    try:
        async with http, streamable_http_client(str(address.settings.url), http_client=http) as streams:
            yield streams
    except Exception:
        if status >= HTTPStatus.MULTIPLE_CHOICES:
            raise ProviderError(f"it answered HTTP {status}") from None
        raise


def _listed(tool: types.Tool) -> Listed:
    is_read_only = bool(tool.annotations and tool.annotations.read_only_hint)
    return Listed(tool.name, tool.description or "", tool.input_schema, is_read_only)


def _as_text(block: types.ContentBlock) -> str:
    match block:
        case types.TextContent(text=text) | types.EmbeddedResource(resource=types.TextResourceContents(text=text)):
            return text
        case types.ResourceLink():
            return f"{block.name}: {block.uri}"
        case _:
            return f"[{block.type} content, which cannot be shown]"
