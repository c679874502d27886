"""Groq, or any server with OpenAI's transcription API."""

import asyncio
from statistics import fmean
from typing import Any

from voicegw.config.languages import language_code
from voicegw.config.providers import Endpoint
from voicegw.hear.engines.base import Engine, Heard, deadline_s
from voicegw.hear.languages import Spoken
from voicegw.hear.recording import Recording
from voicegw.providers.client import Client, provider_errors

# Whisper writes at most 224 tokens for a window and drops the rest. Malayalam takes about 30 a second.
_MALAYALAM_PIECE_S = 7.0
_NEARLY_CAPPED_TOKENS = 218
# "This is in Malayalam." It steers stock Whisper to the right script.
_MALAYALAM_PROMPT = "ഇത് മലയാളത്തിലാണ്."


class ServerEngine(Engine):
    def __init__(self, endpoint: Endpoint, model: str, timeout_s: float) -> None:
        super().__init__(endpoint.name, model)
        self._client = Client(endpoint)
        self._timeout_s = timeout_s

    def longest_s(self, language: str | None) -> float:
        return _MALAYALAM_PIECE_S if language == "ml" else super().longest_s(language)

    async def warm(self, *, is_fallback: bool) -> None:
        sdk = await self._client.sdk()
        await asyncio.to_thread(lambda: sdk.audio.transcriptions.with_raw_response)  # the SDK imports it on first use

    async def transcribe(self, recording: Recording, language: str | None, spoken: Spoken) -> Heard:
        file, sdk = await recording.file(), await self._client.sdk()
        options: dict[str, Any] = {"language": language} if language else {}
        # Never while detecting: a prompt pulls any speech into its own language.
        if language == "ml" and self.is_stock_whisper:
            options["prompt"] = _MALAYALAM_PROMPT
        with provider_errors(self.name):
            async with asyncio.timeout(deadline_s(self._timeout_s, recording)):
                response = await sdk.audio.transcriptions.with_raw_response.create(
                    file=(file.name, file.data), model=self.model, response_format="verbose_json", **options
                )
                answer = self._parse(await response.read(), "text")

        segments = answer.get("segments") or []
        scores = [segment["avg_logprob"] for segment in segments if segment.get("avg_logprob") is not None]
        tokens = sum(len(segment.get("tokens") or ()) for segment in segments)
        return Heard(
            answer["text"].replace(_MALAYALAM_PROMPT, "") if "prompt" in options else answer["text"],
            language or language_code(str(answer.get("language"))),
            mean_log_probability=fmean(scores) if scores else 0,
            hit_token_cap=language == "ml" and tokens >= _NEARLY_CAPPED_TOKENS,
        )

    async def aclose(self) -> None:
        await self._client.aclose()
