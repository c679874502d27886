"""The groq SDK, set up for any OpenAI-style server, and its exceptions as ProviderError."""

import asyncio
import ssl
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from voicegw.config.providers import Endpoint
from voicegw.errors import ProviderError
from voicegw.providers.failures import DroppedConnectionError, ProviderTimeoutError, refusal

if TYPE_CHECKING:
    import groq

SDK_ROOT = "/openai/v1"  # the SDK starts every path with it
_CONNECT_TIMEOUT_S = 5
_KEEP_ALIVE_S = 120


@dataclass
class _Pool:
    sdk: "asyncio.Future[groq.AsyncGroq]"
    users: set["Client"] = field(default_factory=set)


_pools: dict[object, _Pool] = {}


class Client:
    """Makes no retries and sets no deadline beyond connecting: both are the caller's.

    Clients of one server share their connections, so a reply reuses the one that its transcription opened.
    """

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        trust = (endpoint.options.ssl_verify, endpoint.options.ssl_ca_cert)
        self._server = (endpoint.base_url, endpoint.api_key, *endpoint.headers.items(), *trust)

    async def sdk(self) -> "groq.AsyncGroq":
        """The first call imports the SDK and loads certificates, off the event loop. It touches no network."""
        loop = asyncio.get_running_loop()
        if (pool := _pools.get((loop, self._server))) is None:
            pool = _pools[loop, self._server] = _Pool(loop.run_in_executor(None, _build_sdk, self.endpoint))
        pool.users.add(self)
        return pool.sdk.result() if pool.sdk.done() else await asyncio.shield(pool.sdk)

    async def aclose(self) -> None:
        key = (asyncio.get_running_loop(), self._server)
        if (pool := _pools.get(key)) is None:
            return
        pool.users.discard(self)
        if not pool.users:
            del _pools[key]
            if pool.sdk.done() and not pool.sdk.exception():  # one still being built has no connections
                await pool.sdk.result().close()


@contextmanager
def provider_errors(subject: str) -> Iterator[None]:
    """Raises what goes wrong in an SDK call, or in reading its stream, as a ProviderError about `subject`."""
    try:
        yield
    except Exception as error:
        if (translated := _translate(error, subject)) is None:
            raise
        raise translated from None


def _translate(error: Exception, subject: str) -> ProviderError | None:
    import aiohttp
    import groq
    import httpx

    root = _root_cause(error)
    match error:
        case groq.APITimeoutError() | httpx.TimeoutException() | TimeoutError():
            return ProviderTimeoutError(f"{subject} timed out")
        case groq.APIConnectionError():
            hang_ups = (ConnectionResetError, BrokenPipeError, aiohttp.ServerDisconnectedError, aiohttp.ClientOSError)
            has_hung_up = isinstance(root, hang_ups) and not isinstance(root, aiohttp.ClientConnectorError)
            cause = f"cannot reach {subject} at {error.request.url.host} ({type(root).__name__})"
            return (DroppedConnectionError if has_hung_up else ProviderError)(cause, retryable=True)
        case httpx.HTTPError():
            return ProviderError(f"the connection to {subject} broke ({type(root).__name__})", retryable=True)
        case groq.APIStatusError():
            return refusal(subject, error.status_code, error.body, error.response.headers)
        case groq.APIError():
            return refusal(subject, None, error.body, {})
    return None


def _root_cause(error: BaseException) -> BaseException:
    while earlier := error.__cause__:
        error = earlier
    return error


def _build_sdk(endpoint: Endpoint) -> "groq.AsyncGroq":
    # httpx would load its own command line, and with it rich, click and pygments. It allows for their absence.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    import groq
    import httpx

    root = httpx.URL(endpoint.base_url).raw_path

    async def drop_sdk_root(request: httpx.Request) -> None:
        request.url = request.url.copy_with(raw_path=request.url.raw_path.replace(root + SDK_ROOT.encode(), root, 1))

    # aiohttp is loaded for Telegram anyway, and takes a third of httpcore's CPU time when many chats are busy.
    http = groq.DefaultAioHttpClient(
        verify=_trust(endpoint),
        limits=httpx.Limits(max_connections=None, keepalive_expiry=_KEEP_ALIVE_S),
        follow_redirects=False,  # a prompt goes only to the address in the config
        event_hooks={"request": [drop_sdk_root]},
    )
    no_key = {} if endpoint.api_key else {"Authorization": groq.omit}
    return groq.AsyncGroq(
        api_key=endpoint.api_key or "",  # given None, the SDK would send Groq's key to this server
        base_url=endpoint.base_url,
        default_headers=no_key | endpoint.headers,  # type: ignore[arg-type]
        timeout=httpx.Timeout(None, connect=_CONNECT_TIMEOUT_S),
        max_retries=0,
        http_client=http,
    )


def _trust(endpoint: Endpoint) -> ssl.SSLContext | bool:
    options = endpoint.options
    if endpoint.base_url.startswith("http://"):
        return False  # there is nothing to verify, and loading certificates is slow
    if options.ssl_verify and options.ssl_ca_cert:
        try:
            return ssl.create_default_context(cafile=options.ssl_ca_cert)
        except OSError:
            raise ProviderError(f"{options.ssl_ca_cert} holds no certificates in PEM form") from None
    return options.ssl_verify
