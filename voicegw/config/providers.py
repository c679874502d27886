"""The `providers` block: OpenAI-style servers by name."""

from dataclasses import dataclass, field
from typing import Any

from pydantic import AliasChoices, Field

from voicegw import logs
from voicegw.config.secrets import Secrets
from voicegw.config.section import Section, nearest
from voicegw.errors import ConfigError

_BUILT_IN = {"groq": ("https://api.groq.com/openai/v1", "GROQ_API_KEY")}


class ProviderConfig(Section):
    base_url: str | None = None
    key_env: str | None = Field(default=None, validation_alias=AliasChoices("key_env", "api_key_env"))
    api_key: str | None = Field(default=None, repr=False)
    models: list[str] | dict[str, Any] = Field(default_factory=list)
    context_length: int | None = None
    extra_body: dict[str, Any] = Field(default_factory=dict)
    reasoning_effort: str | None = None


@dataclass(frozen=True)
class Endpoint:
    name: str
    base_url: str
    api_key: str | None = field(repr=False)  # None for a server that asks for none
    options: ProviderConfig


def resolve_endpoint(name: str, providers: dict[str, ProviderConfig], secrets: Secrets, needed_by: str) -> Endpoint:
    if name not in providers and name not in _BUILT_IN:
        hint = nearest(name, sorted({"local", *_BUILT_IN, *providers}))
        raise ConfigError(f"{needed_by}: unknown provider '{name}'; {hint}")
    options = providers.get(name, ProviderConfig())
    default_url, default_key_env = _BUILT_IN.get(name, (None, None))
    if not (base_url := options.base_url or default_url):
        raise ConfigError(f"providers.{name} needs a base_url")
    key_env = options.key_env or default_key_env
    api_key = options.api_key or (secrets.require(key_env, f"{needed_by} ({name})") if key_env else None)
    logs.hide([api_key or ""])
    return Endpoint(name, base_url.rstrip("/"), api_key, options)
