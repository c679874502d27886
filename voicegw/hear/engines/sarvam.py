"""Sarvam's speech-to-text service, which is trained on Indian languages."""

import asyncio
from contextlib import suppress
from typing import TYPE_CHECKING

from voicegw.config.languages import language_code
from voicegw.hear.engines.base import Engine, Heard, deadline_s
from voicegw.hear.languages import Spoken
from voicegw.hear.recording import Recording
from voicegw.providers.client import provider_errors
from voicegw.providers.failures import refusal

if TYPE_CHECKING:
    import httpx

_PIECE_S = 28.0  # the service refuses 30 s and more
_LANGUAGES = ("as", "bn", "en", "gu", "hi", "kn", "ml", "mr", "ne", "pa", "sa", "sd", "ta", "te", "ur")


class SarvamEngine(Engine):
    def __init__(self, base_url: str, api_key: str, model: str, timeout_s: float) -> None:
        super().__init__("sarvam", model)
        self._url = f"{base_url.rstrip('/')}/speech-to-text"
        self._headers = {"api-subscription-key": api_key}
        self._timeout_s = timeout_s
        self._client: httpx.AsyncClient | None = None
        self._building = asyncio.Lock()

    def longest_s(self, language: str | None) -> float:
        return _PIECE_S

    async def warm(self, *, is_fallback: bool) -> None:
        await self._http()

    async def transcribe(self, recording: Recording, language: str | None, spoken: Spoken) -> Heard:
        file, http = await recording.file(), await self._http()
        # "codemix" leaves English words in Latin letters, as people who mix the two write them.
        fields = {
            "model": self.model,
            "mode": "codemix",
            "language_code": f"{language}-IN" if language in _LANGUAGES else "unknown",
        }
        with provider_errors(self.name):
            async with asyncio.timeout(deadline_s(self._timeout_s, recording)):
                response = await http.post(self._url, data=fields, files={"file": (file.name, file.data)})
        if not response.is_success:
            body = None
            with suppress(ValueError):
                body = response.json()
            raise refusal(self.name, response.status_code, body, response.headers)
        answer = self._parse(response.content, "transcript")
        return Heard(answer["transcript"], language or language_code(str(answer.get("language_code"))))

    async def aclose(self) -> None:
        if self._client:
            await self._client.aclose()

    async def _http(self) -> "httpx.AsyncClient":
        def build() -> "httpx.AsyncClient":
            import httpx

            return httpx.AsyncClient(headers=self._headers, timeout=None, limits=httpx.Limits(max_connections=None))

        async with self._building:
            self._client = self._client or await asyncio.to_thread(build)
        return self._client
