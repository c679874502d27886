"""Takes updates over HTTP. Telegram gets its 200 only after the update is stored."""

import asyncio
import hmac

import structlog
from aiogram.methods import SetWebhook
from aiohttp import web

from voicegw.config.telegram import WebhookConfig
from voicegw.errors import ConfigError, StorageError
from voicegw.telegram.api import Api, RefusedError
from voicegw.telegram.intake.admission import Admission
from voicegw.telegram.intake.updates import UPDATE_KINDS

log = structlog.get_logger()


async def listen(api: Api, admission: Admission, config: WebhookConfig, secret: str, *, shares_port: bool) -> None:
    async def receive(request: web.Request) -> web.Response:
        claimed = request.headers.get("X-Telegram-Bot-Api-Secret-Token", "")
        if not hmac.compare_digest(claimed.encode(errors="replace"), secret.encode()):
            raise web.HTTPUnauthorized
        try:
            update = await request.json()
        except (ValueError, RecursionError):
            raise web.HTTPBadRequest from None
        try:
            await admission.store([update])
        except StorageError as error:
            log.error("storage_failed", cause=str(error))
            raise web.HTTPServiceUnavailable from None
        return web.Response()

    app = web.Application()
    app.router.add_post("/{path:.*}", receive)  # a reverse proxy may or may not keep the public path
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        await web.TCPSite(runner, config.host, config.port, reuse_port=shares_port).start()
        # Over more than one connection, Telegram may deliver a chat's messages out of order.
        register = SetWebhook(url=config.url, secret_token=secret, allowed_updates=UPDATE_KINDS, max_connections=1)
        await api.call_patiently(register)
        await asyncio.Future()
    except RefusedError as refused:
        raise ConfigError(refused.cause, fix="Check telegram.webhook.url.") from None
    except OSError as error:
        raise ConfigError(f"cannot listen on {config.host}:{config.port}: {error.strerror}") from None
    finally:
        await runner.cleanup()
