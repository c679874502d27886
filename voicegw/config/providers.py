"""The `providers` block: OpenAI-style servers by name, in the shape that Hermes Agent gives it."""

import re
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import (
    AliasChoices,
    BeforeValidator,
    Field,
    JsonValue,
    NonNegativeFloat,
    PositiveFloat,
    field_validator,
    model_validator,
)

from voicegw import logs
from voicegw.config.secrets import Secrets
from voicegw.config.section import ConfigPath, Section, nearest
from voicegw.errors import ConfigError

# The address, and the variable that holds the key.
_BUILT_IN = {
    "groq": ("https://api.groq.com/openai/v1", "GROQ_API_KEY"),
    "openrouter": ("https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"),
    "ollama": ("http://127.0.0.1:11434/v1", None),
}
_VARIABLE = re.compile(r"\$\{(\w+)\}")
_HEADER_TEXT = re.compile(r"[ -~]*")


def _effort_word(given: object) -> object:
    # YAML reads `off` and `no` as False.
    word = str(given).strip().lower()
    return "none" if word in ("false", "disabled") else word


ReasoningEffort = Annotated[
    Literal["none", "default", "minimal", "low", "medium", "high", "xhigh", "max", "ultra"],
    BeforeValidator(_effort_word),
]


class ModelOptions(Section):
    """What may be set for a provider, for one of its models, or where a model is chosen. The last of these wins."""

    context_length: int | None = Field(None, ge=1024, validation_alias=AliasChoices("context_length", "contextlength"))
    max_output_tokens: int | None = Field(None, ge=16, validation_alias=AliasChoices("max_output_tokens", "max_tokens"))
    reasoning_effort: ReasoningEffort | None = None
    extra_body: dict[str, JsonValue] = Field(default_factory=dict)
    stale_timeout_seconds: PositiveFloat | None = None
    request_timeout_seconds: PositiveFloat | None = Field(
        None, validation_alias=AliasChoices("request_timeout_seconds", "timeout_seconds")
    )

    @model_validator(mode="before")
    @classmethod
    def _blank_is_unset(cls, raw: Any) -> Any:
        return {key: None if value == "" else value for key, value in raw.items()} if isinstance(raw, dict) else raw


class ListedModel(ModelOptions):
    # Hermes Agent's, with no meaning here.
    name: str | None = None
    supports_vision: bool | None = None


class Access(ModelOptions):
    """Where a server is, and its key."""

    base_url: str | None = Field(None, validation_alias=AliasChoices("base_url", "baseurl", "url", "api"))
    api_key: str | None = Field(None, repr=False, validation_alias=AliasChoices("api_key", "apikey"))
    key_env: str | None = Field(None, validation_alias=AliasChoices("key_env", "api_key_env", "keyenv", "apikeyenv"))
    api_mode: Literal["chat_completions", "openai_chat"] | None = Field(
        None, validation_alias=AliasChoices("api_mode", "apimode", "transport")
    )

    @field_validator("key_env")
    @classmethod
    def _is_a_name(cls, name: str) -> str:
        # A key pasted here would be shown in the error about a missing variable.
        if not name.isidentifier() or name.startswith("gsk_"):
            raise ValueError("expected the name of an environment variable; the key itself goes in api_key")
        return name


class ProviderConfig(Access):
    model: str | None = Field(None, validation_alias=AliasChoices("model", "default_model", "defaultmodel"))
    models: dict[str, ListedModel] = Field(default_factory=dict)
    extra_headers: dict[str, Annotated[str, Field(coerce_numbers_to_str=True)]] = Field(
        default_factory=dict, repr=False
    )
    ssl_ca_cert: ConfigPath | None = None
    ssl_verify: bool = True
    # Hermes Agent's, with no meaning here.
    name: str | None = None
    provider: str | None = None
    discover_models: bool | None = None
    rate_limit_delay: NonNegativeFloat | None = Field(
        None, validation_alias=AliasChoices("rate_limit_delay", "ratelimitdelay")
    )

    @field_validator("models", mode="before")
    @classmethod
    def _by_id(cls, given: Any) -> Any:
        """Takes a mapping, a list of ids, or a list of rows that each have an `id` or a `name`."""
        if isinstance(given, list):
            rows = [dict(row) if isinstance(row, dict) else {"id": row} for row in given]
            given = {row.pop("id", row.get("name")): row for row in rows}
        return {name: options or {} for name, options in given.items()} if isinstance(given, dict) else given


@dataclass(frozen=True)
class Endpoint:
    name: str
    base_url: str
    api_key: str | None = field(repr=False)  # None for a server that asks for none
    options: ProviderConfig
    headers: dict[str, str] = field(default_factory=dict, repr=False)

    @property
    def host(self) -> str:
        return urlsplit(self.base_url).hostname or ""

    @property
    def is_groq(self) -> bool:
        return self.name == "groq" or self.host == "api.groq.com"


def resolve_endpoint(name: str, providers: dict[str, ProviderConfig], secrets: Secrets, needed_by: str) -> Endpoint:
    known = {*_BUILT_IN, *providers}
    if (wanted := name.removeprefix("custom:")) not in known:
        raise ConfigError(f"{needed_by}: unknown provider '{name}'; {nearest(name, sorted({'local', *known}))}")
    options = providers.get(wanted, ProviderConfig())
    default_url, default_key_env = _BUILT_IN.get(wanted, (None, None))
    if not (base_url := options.base_url or default_url):
        raise ConfigError(f"providers.{name} needs a base_url")
    complete = options.model_copy(update={"base_url": base_url, "key_env": options.key_env or default_key_env})
    return build_endpoint(wanted, complete, secrets, f"{needed_by} ({name})")


def build_endpoint(name: str, options: ProviderConfig, secrets: Secrets, needed_by: str) -> Endpoint:
    def expand(text: str) -> str:
        return _VARIABLE.sub(lambda variable: secrets.require(variable[1], needed_by), text).strip()

    api_key = expand(options.api_key or "") or (options.key_env and secrets.require(options.key_env, needed_by))
    headers = {header: expand(value) for header, value in options.extra_headers.items()}
    logs.hide([api_key or "", *(value for header, value in headers.items() if _may_be_secret(header))])
    if not all(map(_HEADER_TEXT.fullmatch, [api_key or "", *headers, *headers.values()])):
        raise ConfigError(f"{needed_by}: the key or a header has a character that is not plain ASCII")
    if options.ssl_ca_cert and not options.ssl_ca_cert.is_file():
        raise ConfigError(f"{needed_by}: ssl_ca_cert {options.ssl_ca_cert} is not a file")
    base_url = _api_root(name, expand(options.base_url or ""), needed_by)
    return Endpoint(name, base_url, api_key or None, options, headers)


def _may_be_secret(header: str) -> bool:
    return any(word in header.lower() for word in ("auth", "key", "secret", "token", "cookie"))


def _api_root(name: str, typed: str, needed_by: str) -> str:
    """The address that `/chat/completions` follows. A bare origin gets the usual path."""
    url = typed.rstrip("/").removesuffix("/chat/completions")
    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid or re.search(r"[\s?#]", url):
        raise ConfigError(f"{needed_by}: base_url is not an address such as https://host/v1")
    if parts.path:
        return url
    return f"{url}/openai/v1" if name == "groq" or parts.hostname == "api.groq.com" else f"{url}/v1"
