"""The dashboard's routes and its loopback server."""

import os
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import structlog
from aiohttp import web
from aiohttp.typedefs import Handler
from pydantic import ValidationError

from voicegw.dashboard import history
from voicegw.dashboard.guard import add_security_headers, guard, refusal
from voicegw.dashboard.trial import MAX_RECORDING_BYTES, OpenAssistant, Trial
from voicegw.errors import ConfigError, InputError, VoicegwError
from voicegw.logs import redact
from voicegw.storage.database import Database

log = structlog.get_logger()

_HOST = "127.0.0.1"
_STATIC = Path(__file__).with_name("static")
_CONTENT_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".svg": "image/svg+xml",
    ".woff2": "font/woff2",
}


@asynccontextmanager
async def open_dashboard(database: Database, open_assistant: OpenAssistant, port: int) -> AsyncIterator[str]:
    """Serves until the block ends, and gives the link. Its token is in the fragment, which browsers never send."""
    token = secrets.token_urlsafe(24)
    trial = Trial(open_assistant)
    runner = web.AppRunner(_build_app(database, trial, token), access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, _HOST, port).start()
        except OSError as error:
            cause = f"cannot listen on port {port}: {os.strerror(error.errno or 0)}"
            raise ConfigError(cause, fix="Choose another with --port, or --port 0 for any free one.") from None
        yield f"http://{_HOST}:{runner.addresses[0][1]}/#token={token}"
    finally:
        await runner.cleanup()
        await trial.aclose()


def _build_app(database: Database, trial: Trial, token: str) -> web.Application:
    files = {path.relative_to(_STATIC).as_posix(): path for path in _STATIC.rglob("*") if path.suffix in _CONTENT_TYPES}

    async def file(request: web.Request) -> web.StreamResponse:
        if path := files.get(request.match_info["name"] or "index.html"):
            return web.FileResponse(path, headers={"Content-Type": _CONTENT_TYPES[path.suffix]})
        return refusal(404, "There is no such page.")

    async def overview(request: web.Request) -> web.Response:
        period = history.Period.model_validate(dict(request.query))
        return web.json_response(await database.read(history.overview, period))

    async def replies(request: web.Request) -> web.Response:
        page = history.Page.model_validate(dict(request.query))
        return web.json_response(await database.read(history.page_of_replies, page))

    async def try_it(request: web.Request) -> web.Response:
        body = await request.read()
        message = body.decode(errors="replace") if request.content_type == "text/plain" else body
        return web.json_response(await trial.ask(message))

    async def start_over(_: web.Request) -> web.Response:
        trial.start_over()
        return web.json_response({})

    app = web.Application(middlewares=[guard(token), _explain_errors], client_max_size=MAX_RECORDING_BYTES)
    app.on_response_prepare.append(add_security_headers)
    app.add_routes(
        [
            web.get("/api/overview", overview),
            web.get("/api/replies", replies),
            web.post("/api/try", try_it),
            web.delete("/api/try", start_over),
            web.get("/{name:.*}", file, name="file"),
        ]
    )
    return app


@web.middleware
async def _explain_errors(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except web.HTTPRequestEntityTooLarge:
        return refusal(413, f"A recording may have up to {MAX_RECORDING_BYTES // 2**20} MiB.")
    except ValidationError as error:
        return refusal(400, "; ".join(f"{wrong['loc'][0]}: {wrong['msg']}" for wrong in error.errors()))
    except VoicegwError as error:
        return refusal(422 if isinstance(error, InputError) else 503, redact(str(error)))
