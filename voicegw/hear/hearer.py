"""The hearing stage as the rest of the program sees it."""

from functools import partial
from importlib.resources import files

from voicegw.config import Config
from voicegw.config.languages import language_code
from voicegw.errors import ProviderError
from voicegw.exchange import Transcript
from voicegw.health import Health, Probe
from voicegw.hear.attempts import Attempts
from voicegw.hear.engines.base import Engine
from voicegw.hear.hearing import Hearing
from voicegw.hear.languages import Spoken
from voicegw.hear.lineup import Lineup
from voicegw.hear.recording import Recordings


class Hearer:
    def __init__(self, config: Config, health: Health) -> None:
        self._languages = tuple(config.stt.languages)
        self._lineup = Lineup(config)
        self._attempts = Attempts(health)
        self._recordings = Recordings()

    async def warm(self) -> None:
        """Downloads and loads. A failure is reported, and tried again with the first note."""
        async with self._recordings.open(_sample()):
            pass
        for engine, is_fallback in self._engines().items():
            try:
                await engine.warm(is_fallback=is_fallback)
            except ProviderError as error:
                self._attempts.note_failure(engine, error)

    async def hear(self, audio: bytes, *, language: str | None = None) -> Transcript:
        """`language` is the chat's preference, which only settles doubt.

        Raises UnreadableAudioError, AudioTooLongError, NoSpeechError, GarbledSpeechError (MalayalamUnsupportedError
        is one) or ProviderError.
        """
        spoken = Spoken(self._languages, language_code(language or ""))
        async with self._recordings.open(audio) as recording:
            return await Hearing(self._lineup, self._attempts, spoken).transcribe(recording)

    def probes(self) -> list[Probe]:
        return [
            Probe("stt", engine.name, partial(self._probe, engine), is_fallback)
            for engine, is_fallback in self._engines().items()
        ]

    async def aclose(self) -> None:
        await self._lineup.aclose()

    def _engines(self) -> dict[Engine, bool]:
        """Each with whether it is only ever a fallback."""
        chains = [self._lineup.of(language) for language in (None, *self._languages)]
        firsts = {chain[0]: False for chain in chains}
        return firsts | {engine: True for chain in chains for engine in chain if engine not in firsts}

    async def _probe(self, engine: Engine) -> str:
        """The sample is English, so for another language's engine this shows only that it answers."""
        async with self._recordings.open(_sample()) as recording:
            heard = await engine.transcribe(recording, "en", Spoken(self._languages))
        words = " ".join((heard.text or "").split())
        if not words and engine in self._lineup.of("en"):
            raise ProviderError(f"{engine.name} heard no words in a spoken sample")
        result = f'heard "{words[:60]}"'
        if "ml" in self._languages and engine is self._lineup.of("ml")[0] and engine.is_stock_whisper:
            verdict = "is refused" if engine.provider == "local" else "will be doubtful"
            result += f"; Malayalam {verdict} (set SARVAM_API_KEY or stt.by_language.ml)"
        return result


def _sample() -> bytes:
    return files(__package__).joinpath("sample.ogg").read_bytes()
