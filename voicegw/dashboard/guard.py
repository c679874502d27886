"""Keeps other users of this machine, and other sites in the same browser, out of the dashboard."""

import re
import secrets

from aiohttp import hdrs, web
from aiohttp.typedefs import Handler, Middleware

# Any port, so that an SSH tunnel works. Any other name may be a site that has pointed its DNS here.
_LOOPBACK_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; img-src 'self'; "
        "connect-src 'self'; media-src blob:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def refusal(status: int, reason: str) -> web.Response:
    return web.json_response({"error": reason}, status=status)


def guard(token: str) -> Middleware:
    """The page's own files hold no data and need no token, so the token never has to travel in a URL or a cookie."""
    expected = f"Bearer {token}".encode()

    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        host = request.headers.get(hdrs.HOST, "")
        if not _LOOPBACK_HOST.fullmatch(host):
            return refusal(403, "The dashboard answers only at 127.0.0.1 or localhost.")
        if request.headers.get(hdrs.ORIGIN) not in (None, f"http://{host}"):
            return refusal(403, "The dashboard answers only its own page.")
        given = request.headers.get(hdrs.AUTHORIZATION, "").encode(errors="replace")
        if request.match_info.route.name != "file" and not secrets.compare_digest(given, expected):
            return refusal(401, "Open the link that voicegw dashboard printed.")
        return await handler(request)

    return check


async def add_security_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)
