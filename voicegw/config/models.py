"""The `llm` and `auxiliary` blocks: which models answer and summarise."""

from typing import Annotated, Any

from pydantic import AliasChoices, BeforeValidator, Field, PositiveFloat, field_validator

from voicegw.config.providers import Access
from voicegw.config.section import ProviderName, Section


class ModelChoice(Access):
    """A model on a named provider, or on the server at `base_url`."""

    provider: ProviderName | None = None
    model: str | None = None

    @field_validator("provider")
    @classmethod
    def _is_named(cls, provider: str) -> str:
        if provider == "auto":
            raise ValueError("there is no 'auto'; name a provider, or leave this key out for the default")
        return provider


class Fallback(ModelChoice):
    timeout: PositiveFloat | None = None


def _as_fallbacks(given: Any) -> Any:
    """A bare name is a model on the same provider, and one fallback needs no list."""
    entries = given if isinstance(given, list) else [given]
    return [{"model": entry} if isinstance(entry, str) else entry for entry in entries]


Fallbacks = Annotated[list[Fallback], BeforeValidator(_as_fallbacks)]


class LlmConfig(ModelChoice):
    timeout: PositiveFloat = 120  # for one whole reply, with its retries and fallbacks
    fallbacks: Fallbacks | None = None  # None: the provider's default


class CompressionConfig(ModelChoice):
    timeout: PositiveFloat = 60  # for each model's one try
    fallbacks: Fallbacks = Field(default_factory=list, validation_alias=AliasChoices("fallbacks", "fallback_chain"))


class AuxiliaryConfig(Section):
    compression: CompressionConfig = Field(default_factory=CompressionConfig)
