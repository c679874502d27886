"""The `tts` block."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, AliasChoices, BeforeValidator, ConfigDict, Field, model_validator

from voicegw.config.section import ProviderName, Section, nearest

SHIPPED = ("edge", "piper", "espeak")


def _language_code(key: Any) -> str:
    code = "no" if key is False else str(key).lower()  # YAML reads Norwegian's code as a boolean
    if not re.fullmatch("[a-z]{2,3}", code):
        raise ValueError("expected a language code such as en, ml or ta")
    return code


def _file_extension(name: str) -> str:
    if not (extension := name.lower().removeprefix(".")).isalnum():
        raise ValueError("expected a file extension such as mp3 or wav")
    return extension


class VoicePair(Section):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    female: str | None = None
    male: str | None = None


def _as_pair(voice: Any) -> Any:
    return voice if isinstance(voice, dict | VoicePair) else {"female": voice, "male": voice}


_Language = Annotated[str, BeforeValidator(_language_code)]
_Voice = Annotated[VoicePair, BeforeValidator(_as_pair)]


class TtsProviderConfig(Section):
    """A command, or changes to a shipped provider's defaults."""

    model_config = ConfigDict(coerce_numbers_to_str=True)  # some services number their voices

    type: Literal["command"] = "command"
    command: str | None = Field(default=None, pattern=r"\S")
    output_format: Annotated[str, AfterValidator(_file_extension)] = Field(
        default="mp3", validation_alias=AliasChoices("output_format", "format")
    )
    timeout_s: float = Field(default=60, gt=0, le=3600, validation_alias=AliasChoices("timeout", "timeout_seconds"))
    voice: str | None = None
    voices: dict[_Language, _Voice] = Field(default_factory=dict)
    model: str = ""
    speed: float = Field(default=1, gt=0, allow_inf_nan=False)
    max_text_length: int | None = Field(default=None, ge=10)
    voice_compatible: bool = True  # accepted for Hermes Agent's blocks; every reply is a voice note anyway
    env_passthrough: list[str] = Field(default_factory=list)
    concurrency: int = Field(default=4, ge=1, le=64)  # calls at a time for one reply
    max_processes: int = Field(default=24, ge=1, le=128)  # calls at a time for all chats
    raw_text: bool = False


class TtsConfig(Section):
    provider: ProviderName = "piper"
    fallbacks: list[ProviderName] = Field(default_factory=list)
    providers: dict[ProviderName, TtsProviderConfig] = Field(default_factory=dict)
    max_reply_length: int = Field(default=4000, ge=50)  # characters spoken; the rest is left to the text

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        known = sorted({*SHIPPED, *self.providers})
        for name in (self.provider, *self.fallbacks):
            if name not in known:
                raise ValueError(f"unknown provider '{name}'; {nearest(name, known)}")
        for name, options in self.providers.items():
            if not options.command and name not in SHIPPED:
                raise ValueError(f"providers.{name} needs a command; only {', '.join(SHIPPED)} come with one")
        return self
