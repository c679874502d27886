"""The Bot API client, and which of its failures pass with time."""

import asyncio
from collections.abc import Iterator
from typing import Any, TypeVar

import structlog
from aiogram import Bot
from aiogram.client.session.aiohttp import AiohttpSession
from aiogram.client.telegram import TelegramAPIServer
from aiogram.exceptions import (
    ClientDecodeError,
    TelegramAPIError,
    TelegramEntityTooLarge,
    TelegramNetworkError,
    TelegramRetryAfter,
    TelegramServerError,
    TelegramUnauthorizedError,
)
from aiogram.methods import GetMe, TelegramMethod
from aiogram.types import User

from voicegw.config import Config
from voicegw.config.telegram import bot_token
from voicegw.errors import ConfigError, VoicegwError

T = TypeVar("T")
log = structlog.get_logger()

_CALL_TIMEOUT_S = 20
_CONNECTIONS = 300  # more than there are running turns, so the poll never waits for one


class OutageError(VoicegwError):
    """Telegram did not answer, or asked for a pause. The same call may work later."""

    def __init__(self, cause: str, retry_after_s: float | None = None) -> None:
        super().__init__(cause, fix="Check the network and telegram.api_url.")
        self.retry_after_s = retry_after_s


class RefusedError(VoicegwError):
    """Telegram said no, and would again."""

    def __init__(self, refusal: TelegramAPIError) -> None:
        super().__init__(f"Telegram refused {refusal.method.__api_method__}: {refusal.message}")
        self.refusal = refusal


def growing_waits_s() -> Iterator[float]:
    yield from (0.25, 0.5, 1, 2, 4)
    while True:
        yield 5


class Api:
    def __init__(self, config: Config) -> None:
        session = AiohttpSession(api=TelegramAPIServer.from_base(config.telegram.api_url), limit=_CONNECTIONS)
        self.bot = Bot(bot_token(config.secrets), session)
        self._is_revoked = asyncio.Event()

    async def call(self, method: TelegramMethod[T], timeout_s: int = _CALL_TIMEOUT_S) -> T:
        """One try. Raises OutageError or RefusedError."""
        try:
            return await self.bot(method, timeout_s)
        except TelegramRetryAfter as error:
            raise OutageError(error.message, error.retry_after) from None
        except TelegramUnauthorizedError:
            self._is_revoked.set()  # turns wait as in an outage, so they outlive the stop that follows
            raise OutageError("Telegram does not accept the bot token") from None
        except TelegramEntityTooLarge as error:
            raise RefusedError(error) from None
        except (TelegramNetworkError, TelegramServerError) as error:
            raise OutageError(f"Telegram is out of reach: {error.message}") from None
        except TelegramAPIError as error:
            raise RefusedError(error) from None
        except ClientDecodeError as error:
            answer: Any = error.data
            if isinstance(answer, dict) and answer.get("ok"):
                # It worked, in a shape newer than aiogram knows. Trying again would send it twice.
                return answer["result"]  # type: ignore[no-any-return]
            raise OutageError("Telegram's answer is not the Bot API's") from None

    async def call_patiently(self, method: TelegramMethod[T]) -> T:
        """Waits out any outage. For calls that are safe to repeat and use no send budget."""
        waits_s = growing_waits_s()
        while True:
            try:
                return await self.call(method)
            except OutageError as outage:
                await sit_out(outage, waits_s)

    async def identify(self) -> User:
        """One getMe, with a bad token reported as such."""
        try:
            return await self.call(GetMe())
        except OutageError:
            if self._is_revoked.is_set():
                await self.fail_when_revoked()
            raise

    async def fail_when_revoked(self) -> None:
        await self._is_revoked.wait()
        raise ConfigError(
            "Telegram says Unauthorized: the bot token is wrong or was revoked",
            fix="Get one from @BotFather and set TELEGRAM_BOT_TOKEN.",
        )

    async def aclose(self) -> None:
        await self.bot.session.close()


async def sit_out(outage: OutageError, waits_s: Iterator[float]) -> None:
    wait_s = outage.retry_after_s or next(waits_s)
    log.warning("telegram_outage", cause=outage.cause, wait_s=wait_s)
    await asyncio.sleep(wait_s)
