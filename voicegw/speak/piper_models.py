"""Piper's voice models, by name or path. A download runs behind the replies and never holds one up."""

import asyncio
import os
import re
import time
from contextlib import suppress
from pathlib import Path

import structlog

from voicegw.errors import ProviderError
from voicegw.providers.local import hub

_REPOSITORY = "rhasspy/piper-voices"
_NAME = re.compile(r"(?P<locale>(?P<language>[a-z]+)_[A-Z]+)-(?P<speaker>\w+)-(?P<quality>\w+)")
_RETRY_AFTER_S = 300

log = structlog.get_logger()


class PiperModels:
    def __init__(self, config_folder: Path, *, may_download: bool) -> None:
        self._config_folder, self._may_download = config_folder, may_download
        self._downloads: dict[str, asyncio.Task[None]] = {}
        self._retry_at = 0.0

    def at_hand(self, name: str) -> Path | None:
        """The model's file if it is on disk. If not, its download is started."""
        if os.access(model := self._path(name), os.R_OK):
            return model
        if self._may_download and name not in self._downloads and time.monotonic() >= self._retry_at:
            self._downloads[name] = asyncio.create_task(self._fetch_behind(name))
        return None

    async def fetch(self, name: str) -> None:
        """Raises ProviderError."""
        if not self._may_download or os.access(self._path(name), os.R_OK):
            return
        if not (file := _file_in_repository(name)):
            fix = "Name a voice such as en_US-ljspeech-medium, or an .onnx file."
            raise ProviderError(f"there is no Piper voice at {self._path(name)}", fix=fix)
        await hub.fetch_files(_REPOSITORY, [f"{file}.json", file], target=_cache_folder(name))

    async def aclose(self) -> None:
        for download in list(self._downloads.values()):
            download.cancel()
            with suppress(asyncio.CancelledError):
                await download

    def _path(self, name: str) -> Path:
        file = _file_in_repository(name)
        return _cache_folder(name) / file if file else self._config_folder / Path(name).expanduser()

    async def _fetch_behind(self, name: str) -> None:
        try:
            await self.fetch(name)
        except ProviderError as error:
            self._retry_at = time.monotonic() + _RETRY_AFTER_S
            log.warning("tts_voice_missing", provider="piper", cause=str(error))
        del self._downloads[name]


def _file_in_repository(name: str) -> str | None:
    parts = _NAME.fullmatch(name)
    return "/".join([*parts.group("language", "locale", "speaker", "quality"), f"{name}.onnx"]) if parts else None


def _cache_folder(name: str) -> Path:
    return hub.cache_folder() / f"piper--{name}"
