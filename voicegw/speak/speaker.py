"""The speaking stage: builds the chain of providers from the config, and begins a Speech for each reply."""

import asyncio
import itertools
from collections.abc import Iterable
from functools import partial

import structlog

from voicegw.audio.clips import pause, read_clip
from voicegw.audio.opus import OpusEncoder
from voicegw.config import Config
from voicegw.errors import ProviderError
from voicegw.exchange import ChatSettings
from voicegw.health import Health, Probe
from voicegw.speak import phrases
from voicegw.speak.calls import Calls
from voicegw.speak.chain import Chain
from voicegw.speak.engines import build_engine
from voicegw.speak.forecast import Habits
from voicegw.speak.provider import Provider
from voicegw.speak.speech import Speech
from voicegw.speak.trial import try_out

log = structlog.get_logger()


class Speaker:
    def __init__(self, config: Config, health: Health) -> None:
        self._tts, self._health = config.tts, health
        self._chosen = dict.fromkeys([self._tts.provider, *self._tts.fallbacks])
        names = dict.fromkeys([*self._chosen, "piper", "espeak"])
        self._chain = Chain([Provider(build_engine(name, config), config, health) for name in names])
        self._habits = Habits()

    async def warm(self) -> None:
        """Loads the codecs and downloads the chosen voices. Until it ends, the next voice in the chain speaks."""
        await asyncio.to_thread(_warm_codecs)
        for provider in self._chain.providers:
            provider.engine.version()  # makes the agent's copy of a shipped script
        await self.fetch_voices(phrases.SAMPLES, ChatSettings())

    async def fetch_voices(self, languages: Iterable[str], settings: ChatSettings) -> None:
        """Waits for the downloads that a reply would not wait for. One that fails leaves the work to a fallback."""
        for provider, language in itertools.product(self._chain.providers, languages):
            try:
                await provider.engine.fetch(language, settings.voice == "male")
            except ProviderError as error:
                log.warning("tts_voice_missing", provider=provider.name, cause=str(error))
                self._health.failing("tts", provider.name, str(error))

    def begin(self, settings: ChatSettings, *, single_note: bool = False) -> Speech:
        """Call it before the note is heard: scripts start up, and benched ones are rechecked, meanwhile."""
        for provider in self._chain.providers:
            for sample in phrases.SAMPLES.values():
                provider.recheck(sample)
        calls = Calls(self._chain, self._habits, settings)
        return Speech(calls, settings, self._tts.max_reply_length, single_note=single_note)

    def probes(self) -> list[Probe]:
        """The chosen providers and the last resort, each in English and Malayalam if it speaks them."""
        return [
            Probe("tts", provider.name, partial(try_out, provider, [*phrases.SAMPLES.values()]), is_fallback=index > 0)
            for index, provider in enumerate(self._chain.providers)
            if provider.name in self._chosen or provider.name == "espeak"
        ]

    async def aclose(self) -> None:
        await asyncio.gather(*(provider.aclose() for provider in self._chain.providers))


def _warm_codecs() -> None:
    encoder = OpusEncoder()
    encoder.add(pause(0.2))
    read_clip(encoder.finish())
