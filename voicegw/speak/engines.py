"""What each kind of provider runs, and with which voice: a user's command, or one of the shipped scripts."""

import hashlib
import os
import shlex
import sys
from pathlib import Path
from typing import Any, ClassVar

from voicegw.config import Config
from voicegw.config.tts import TtsProviderConfig, VoicePair
from voicegw.speak import own_copy
from voicegw.speak.piper_models import PiperModels
from voicegw.speak.script_files import fingerprint, programs_in
from voicegw.speak.voices import EDGE_VOICES, PIPER_VOICES, Voices, espeak_voices


class Engine:
    """A user's command."""

    def __init__(self, name: str, options: TtsProviderConfig, config: Config) -> None:
        self.name, self.options, self._config = name, options, config
        self.command = options.command or ""

    def voice(self, language: str, wants_male: bool) -> str | None:
        """The value of {voice}, or None if this engine cannot speak the language now."""
        return self._choose(language, wants_male) or EDGE_VOICES["en"][wants_male]  # the command may not need one

    def programs(self) -> dict[str, Path]:
        return programs_in(self.command, self._config.path.parent)

    def version(self) -> str:
        """Changes with the command, and with every script that it names."""
        digest = hashlib.sha256(b"".join([self.command.encode(), *map(fingerprint, self.programs().values())]))
        return f"{self.name}@{digest.hexdigest()[:8]}"

    async def fetch(self, language: str, wants_male: bool) -> None:
        """Downloads what the engine needs for this voice. Raises ProviderError."""

    async def aclose(self) -> None:
        """Stops a download."""

    def _choose(self, language: str, wants_male: bool) -> str | None:
        pair = self.options.voices.get(language, VoicePair())
        named = (pair.male if wants_male else pair.female) or pair.female or pair.male or self._voice_for_all(language)
        defaults = self._default_voices(language)
        return named or (defaults[wants_male] if defaults else None)

    def _voice_for_all(self, language: str) -> str | None:
        return self.options.voice

    def _default_voices(self, language: str) -> Voices | None:
        return EDGE_VOICES.get(language)


class _Shipped(Engine):
    defaults: ClassVar[dict[str, Any]]

    def __init__(self, name: str, options: TtsProviderConfig, config: Config) -> None:
        unset = {key: value for key, value in self.defaults.items() if key not in options.model_fields_set}
        super().__init__(name, options.model_copy(update=unset), config)
        self._script = own_copy.own_copy_path(name, config.data_dir)
        self._is_refreshed = False
        self.command = f"exec {shlex.join([sys.executable, str(self._script)])} {{voice}} {{speed}}"

    def voice(self, language: str, wants_male: bool) -> str | None:
        return self._choose(language, wants_male)

    def programs(self) -> dict[str, Path]:
        if not (self._is_refreshed and self._script.exists()):
            own_copy.refresh(self._script)
            self._is_refreshed = True
        return {str(self._script): self._script}

    def _voice_for_all(self, language: str) -> str | None:
        # These engines' voices are named for their language, and say nothing useful in another.
        voice = self.options.voice or ""
        return voice if Path(voice).name[:2] == language or "Multilingual" in voice else None


class _Edge(_Shipped):
    defaults: ClassVar = {"timeout_s": 20, "concurrency": 3, "max_processes": 3}  # the service throttles by address


class _Espeak(_Shipped):
    defaults: ClassVar = {"timeout_s": 20, "concurrency": 2, "max_processes": 2 * (os.cpu_count() or 1)}

    def _default_voices(self, language: str) -> Voices:
        return espeak_voices(language)


class _Piper(_Shipped):
    # One process already uses every core, and holds a model in memory.
    defaults: ClassVar = {"timeout_s": 60, "concurrency": 1, "max_processes": 2}

    def __init__(self, name: str, options: TtsProviderConfig, config: Config) -> None:
        super().__init__(name, options, config)
        is_chosen = name in (config.tts.provider, *config.tts.fallbacks)
        self._models = PiperModels(config.path.parent, may_download=is_chosen)

    def voice(self, language: str, wants_male: bool) -> str | None:
        # While one voice downloads, the other speaks.
        names = filter(None, (self._choose(language, wants_male), self._choose(language, False)))
        return next((str(model) for name in names if (model := self._models.at_hand(name))), None)

    async def fetch(self, language: str, wants_male: bool) -> None:
        if name := self._choose(language, wants_male):
            await self._models.fetch(name)

    async def aclose(self) -> None:
        await self._models.aclose()

    def _default_voices(self, language: str) -> Voices | None:
        return PIPER_VOICES.get(language)


def build_engine(name: str, config: Config) -> Engine:
    options = config.tts.providers.get(name, TtsProviderConfig())
    kind = Engine if options.command else {"edge": _Edge, "piper": _Piper, "espeak": _Espeak}[name]
    return kind(name, options, config)
