"""Fetches the audio that a message carries."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager, nullcontext

import aiohttp
from aiogram.methods import GetFile

from voicegw.errors import AudioTooLongError, VoicegwError
from voicegw.telegram.api import Api, RefusedError, growing_waits_s
from voicegw.telegram.incoming import Attachment

MAX_FILE_BYTES = 20 * 2**20  # the Bot API's own limit
_LARGE_BYTES, _LARGE_AT_ONCE = 2**20, 4
_TIMEOUT_S = 60
# Counted only while getFile answers, so a real outage is waited out.
_TRIES_WHEN_REFUSED, _TRIES_WHEN_DOWN = 3, 8


class DownloadError(VoicegwError):
    """Telegram works, and yet will not hand over this file."""


class Downloads:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._large = asyncio.Semaphore(_LARGE_AT_ONCE)

    @asynccontextmanager
    async def open(self, audio: Attachment) -> AsyncIterator[bytes]:
        """Only a few large files are in memory at once, and short notes never wait for them."""
        if audio.size > MAX_FILE_BYTES:
            raise _too_big()
        async with self._large if audio.size > _LARGE_BYTES else nullcontext():
            yield await self._fetch(audio.file_id)

    async def _fetch(self, file_id: str) -> bytes:
        waits_s, failures = growing_waits_s(), 0
        while True:
            try:
                file = await self._api.call_patiently(GetFile(file_id=file_id))  # each time, since links expire
                return await self._read(file.file_path or "")
            except RefusedError as refused:
                if "too big" in refused.cause:
                    raise _too_big() from None
                cause, tries = refused.cause, _TRIES_WHEN_REFUSED
            except aiohttp.ClientResponseError as error:  # its text holds the token
                is_down = error.status >= 500 or error.status == 429
                cause, tries = f"HTTP {error.status}", _TRIES_WHEN_DOWN if is_down else _TRIES_WHEN_REFUSED
            except (aiohttp.ClientError, TimeoutError) as error:
                cause, tries = type(error).__name__, _TRIES_WHEN_DOWN
            if (failures := failures + 1) >= tries:
                raise DownloadError(f"cannot download the audio from Telegram: {cause}")
            await asyncio.sleep(next(waits_s))

    async def _read(self, path: str) -> bytes:
        bot, data = self._api.bot, bytearray()
        url = bot.session.api.file_url(bot.token, path)
        async with aclosing(bot.session.stream_content(url, timeout=_TIMEOUT_S)) as chunks:
            async for chunk in chunks:
                data += chunk
                if len(data) > MAX_FILE_BYTES:
                    raise _too_big()
        return bytes(data)


def _too_big() -> AudioTooLongError:
    return AudioTooLongError(f"the file is over Telegram's {MAX_FILE_BYTES // 2**20} MB limit for bots")
