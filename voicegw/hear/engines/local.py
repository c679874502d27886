"""Whisper on this machine. English is heard in a window cut to fit, and again in a full one if that looks wrong."""

import asyncio
import re
import zlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import numpy as np
import structlog

from voicegw.config.stt import SttConfig
from voicegw.errors import ProviderError
from voicegw.hear.engines.base import Engine, Heard, malayalam_unsupported
from voicegw.hear.languages import Spoken
from voicegw.hear.recording import Recording
from voicegw.hear.scripts import language_of_script
from voicegw.hear.speech import FRAME_S, SPEECH_CHANCE, Sound
from voicegw.providers.local.hub import fetch_model
from voicegw.providers.local.whisper_spec import build_whisper_spec

if TYPE_CHECKING:
    from voicegw.providers.local.whisper import Draft, Whisper

T = TypeVar("T")

_PIECE_S = 24.0
_MALAYALAM_PIECE_S = 10.0  # about 300 tokens, of the 444 that fit
# With no silence after the speech, Whisper does not know to stop, and repeats itself.
_SHORTEST_WINDOW_S, _PADDING_S, _FULL_WINDOW_S = 8.0, 1.5, 30.0
# The beam size of each pass over the short window, and the mean log-probability that settles it.
_SHORT_PASSES = ((1, -0.2), (3, -0.7))
_FULL_PASS_BEAM = 5
_PEAK = 0.7
# Signs that the short window failed.
_MOST_TOKENS_PER_S, _FEWEST_WORDS_PER_S = 8, 1.5
_MOST_COMPRESSION = 2.0

log = structlog.get_logger()


class LocalEngine(Engine):
    # With one piece queued for each note, the worker takes the notes in turn, and a short one passes a long one.
    pieces_at_once = 1

    def __init__(self, model: str, options: SttConfig, worker: ThreadPoolExecutor) -> None:
        super().__init__("local", model)
        self._options, self._worker = options, worker
        self._whisper: Whisper | None = None
        self._loading = asyncio.Lock()

    def longest_s(self, language: str | None) -> float:
        return _MALAYALAM_PIECE_S if language == "ml" else _PIECE_S

    async def warm(self, *, is_fallback: bool) -> None:
        # A fallback takes no memory until it is needed, but an outage is no time to download it.
        await (fetch_model(self.model, build_whisper_spec) if is_fallback else self._loaded())

    async def transcribe(self, recording: Recording, language: str | None, spoken: Spoken) -> Heard:
        if language == "ml" and self.is_stock_whisper:
            raise malayalam_unsupported(self)
        sound, whisper = await recording.sound(), await self._loaded()
        if not whisper.is_multilingual and language != "en":
            fix = "Name a multilingual model, or use this one under stt.by_language.en."
            raise ProviderError(f"{self.name} knows only English", fix=fix)
        heard = await self._on_worker(lambda: _hear(whisper, sound, language, spoken))
        if language == "ml" and _is_other_than_malayalam(heard.text or ""):
            raise malayalam_unsupported(self)
        return heard

    async def aclose(self) -> None:
        self._whisper = None

    async def _loaded(self) -> "Whisper":
        async with self._loading:
            if not self._whisper:
                folder = await fetch_model(self.model, build_whisper_spec)
                self._whisper = await self._on_worker(lambda: self._load(folder))
                self.model_path = str(folder)
            return self._whisper

    async def _on_worker(self, work: Callable[[], T]) -> T:
        try:
            return await asyncio.wrap_future(self._worker.submit(work))
        except (RuntimeError, ValueError, MemoryError) as error:
            raise ProviderError(f"{self.name} failed: {error}") from None

    def _load(self, folder: Path) -> "Whisper":
        from voicegw.providers.local.whisper import Whisper, has_gpu

        device, threads = self._options.device, self._options.threads
        if device == "auto" and has_gpu():
            try:
                return Whisper(folder, "cuda", threads)
            except (RuntimeError, ValueError) as error:
                log.warning("gpu_unusable", model=self.name, cause=str(error))
        return Whisper(folder, "cuda" if device == "cuda" else "cpu", threads)


def _hear(whisper: "Whisper", sound: Sound, language: str | None, spoken: Spoken) -> Heard:
    samples = sound.samples()
    samples *= _PEAK / max(float(np.abs(samples).max()), 1e-4)
    if language in (None, "en"):
        short = whisper.encode(samples, max(_SHORTEST_WINDOW_S, sound.seconds + _PADDING_S))
        if language is None:
            language = spoken.weigh(whisper.language_chances(short))
            if language != "en":
                return Heard(None, language)  # it may have another engine, or need shorter pieces
        most_tokens = int(_MOST_TOKENS_PER_S * (sound.seconds + 1))
        for beam_size, lowest_log_probability in _SHORT_PASSES:
            draft = whisper.write(short, language, beam_size=beam_size, max_tokens=most_tokens)
            if draft.mean_log_probability > lowest_log_probability and _is_plausible(draft, sound):
                return Heard(draft.text, language, draft.mean_log_probability)
    draft = whisper.write(whisper.encode(samples, _FULL_WINDOW_S), language, beam_size=_FULL_PASS_BEAM)
    return Heard(draft.text, language, draft.mean_log_probability, draft.hit_token_cap)


def _is_plausible(draft: "Draft", sound: Sound) -> bool:
    written, speech_s = draft.text.encode(), sound.count_frames_over(SPEECH_CHANCE) * FRAME_S
    words = re.findall(r"[\w']+", draft.text.lower())
    return (
        not draft.hit_token_cap
        and not _ends_with_repeat(words)
        and len(written) < _MOST_COMPRESSION * len(zlib.compress(written))
        and len(words) >= int(_FEWEST_WORDS_PER_S * speech_s)
    )


def _ends_with_repeat(words: list[str]) -> bool:
    return any(words[-size:] == words[-2 * size : -size] for size in range(1, len(words) // 2 + 1))


def _is_other_than_malayalam(text: str) -> bool:
    """A Malayalam model writes Malayalam script. This catches a stock one that goes by another name."""
    return len(text.split()) > 2 and language_of_script(text) is None
