"""The `stt` block: which languages are spoken, and who writes each down."""

from typing import Annotated, Any, Literal, Self

from pydantic import AliasChoices, BeforeValidator, Field, model_validator

from voicegw.config.languages import LANGUAGE_NAMES, language_code
from voicegw.config.section import ProviderName, Section, nearest


def _known_language(said: Any) -> str:
    typed = "no" if said is False else str(said)  # YAML reads Norwegian's code as a boolean
    if code := language_code(typed):
        return code
    hint = nearest(typed, list(LANGUAGE_NAMES.values()))
    raise ValueError(f"unknown language '{typed}'; {hint if len(hint) < 80 else 'use a code such as en or ml'}")


class SttChoice(Section):
    provider: ProviderName
    model: str | None = None


_Language = Annotated[str, BeforeValidator(_known_language)]
_Choice = Annotated[SttChoice, BeforeValidator(lambda given: {"provider": given} if isinstance(given, str) else given)]


class SarvamConfig(Section):
    base_url: str = Field(default="https://api.sarvam.ai", pattern=r"^https?://[^\s/]+(/\S*)?$")
    key_env: str = Field(default="SARVAM_API_KEY", validation_alias=AliasChoices("key_env", "api_key_env"))


class SttCommandConfig(Section):
    type: Literal["command"] = "command"
    command: str = Field(pattern=r"\S")
    format: Literal["txt", "json"] = Field(default="txt", validation_alias=AliasChoices("format", "output_format"))
    timeout_s: float = Field(default=120, gt=0, le=3600, validation_alias=AliasChoices("timeout", "timeout_seconds"))
    model: str = ""
    env_passthrough: list[str] = Field(default_factory=list)


class SttConfig(Section):
    provider: ProviderName | None = None
    model: str | None = None
    languages: list[_Language] = Field(default=["en", "ml"], min_length=1)
    by_language: dict[_Language, _Choice] = Field(default_factory=dict)
    fallbacks: list[_Choice] = Field(default_factory=list)
    timeout_s: float = Field(default=15, gt=0, le=3600, validation_alias=AliasChoices("timeout", "timeout_seconds"))
    device: Literal["auto", "cpu", "cuda"] = "auto"
    threads: int = Field(default=0, ge=0, le=256)  # 0 leaves it to CTranslate2
    sarvam: SarvamConfig = Field(default_factory=SarvamConfig)
    providers: dict[ProviderName, SttCommandConfig] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _languages_are_listed(self) -> Self:
        if unlisted := sorted(self.by_language.keys() - set(self.languages)):
            raise ValueError(f"by_language names '{unlisted[0]}', which is not in languages")
        return self
