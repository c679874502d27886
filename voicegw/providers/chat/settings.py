"""Works out from the config which models answer and summarise, with every default filled in."""

from dataclasses import dataclass, replace
from typing import Any

from voicegw.config import Config
from voicegw.config.models import Fallback, ModelChoice
from voicegw.config.providers import Endpoint, ModelOptions, ProviderConfig, build_endpoint
from voicegw.errors import ConfigError
from voicegw.exchange import Json

GROQ_LARGE, GROQ_SMALL = "openai/gpt-oss-120b", "openai/gpt-oss-20b"
DEMO_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"

# Groq's free plan refuses a request over 8,000 tokens. Ollama cuts prompts down to 4,096 without a word.
_GROQ_DEFAULTS = {"context_length": 7000, "stale_timeout_seconds": 15}
# Such a server may first have to load the model, and then read the prompt on a CPU.
_OTHER_DEFAULTS = {"context_length": 4096, "stale_timeout_seconds": 90}
_DEMO_DEFAULTS = {"context_length": 2048, "max_output_tokens": 200}


@dataclass(frozen=True)
class ModelSettings:
    endpoint: Endpoint | None  # None for the local demo
    model: str
    name: str  # in logs, alerts and /model: the model, with its provider where two offer the same one
    context_length: int
    max_output_tokens: int
    reasoning_effort: str | None
    extra_body: Json
    quiet_s: float | None  # the longest wait for the first token, or the next
    timeout_s: float | None  # for one request


def reply_settings(config: Config) -> tuple[list[ModelSettings], list[ModelSettings]]:
    """The chain in order, and the provider's other listed models, which answer only a chat that chose them."""
    first, fallbacks = _first_reply_model(config), config.llm.fallbacks
    if fallbacks is None:
        fallbacks = [Fallback(model=GROQ_SMALL)] if first.endpoint and first.endpoint.is_groq else []
    chain = _distinct([first, *_fallbacks(config, fallbacks, first, "llm")])
    listed = [name for name in first.endpoint.options.models if "whisper" not in name] if first.endpoint else []
    everyone = _distinct([*chain, *(_settle(ModelChoice(), first.endpoint, name, first) for name in listed)])
    return everyone[: len(chain)], everyone[len(chain) :]


def summary_settings(config: Config) -> list[ModelSettings]:
    choice, where, reply = config.auxiliary.compression, "auxiliary.compression", _first_reply_model(config)
    first = _choose(config, choice, reply, where, on_groq=GROQ_SMALL)
    chain = [first, *_fallbacks(config, choice.fallbacks, first, where)]
    timeouts = [choice.timeout, *(fallback.timeout or choice.timeout for fallback in choice.fallbacks)]
    # Nobody waits for a summary, so a slow start is no reason to give up early.
    return _distinct([replace(one, quiet_s=None, timeout_s=s) for one, s in zip(chain, timeouts, strict=True)])


def _first_reply_model(config: Config) -> ModelSettings:
    return _choose(config, config.llm, None, "llm")


def _fallbacks(config: Config, choices: list[Fallback], first: ModelSettings, where: str) -> list[ModelSettings]:
    chosen = [_choose(config, choice, first, f"{where}.fallbacks.{at}") for at, choice in enumerate(choices)]
    return [
        replace(one, timeout_s=choice.timeout or one.timeout_s) for one, choice in zip(chosen, choices, strict=True)
    ]


def _choose(
    config: Config, choice: ModelChoice, parent: ModelSettings | None, where: str, *, on_groq: str = GROQ_LARGE
) -> ModelSettings:
    """What `choice` leaves out comes from `parent`: the model that it stands in for, or summarises for."""
    endpoint = _endpoint(config, choice, parent, where)
    inherited = parent.model if parent and _server(parent.endpoint) == _server(endpoint) else None
    model: str | None
    if endpoint is None:
        model = choice.model or inherited or DEMO_MODEL
        if model in (GROQ_LARGE, GROQ_SMALL):
            raise ConfigError(f"{where}: {model} is not a local model", fix="Set GROQ_API_KEY, or name a provider.")
    elif endpoint.is_groq:
        model = choice.model or (endpoint.options.model if parent is None else None) or on_groq
    else:
        model = choice.model or inherited or endpoint.options.model or next(iter(endpoint.options.models), None)
    if model is None:
        raise ConfigError(f"{where}.model is not set", fix="Name one of the server's models.")
    settings = _settle(choice, endpoint, model, parent)
    if settings.max_output_tokens > settings.context_length // 2:
        raise ConfigError(f"{where}: max_output_tokens is over half of context_length, {settings.context_length}")
    return settings


def _endpoint(config: Config, choice: ModelChoice, parent: ModelSettings | None, where: str) -> Endpoint | None:
    own_key = {"api_key": choice.api_key, "key_env": choice.key_env}
    provider = choice.provider or "main"
    if choice.base_url:  # another server, so no provider's key goes along
        name = "custom" if provider == "main" else provider
        return build_endpoint(name, ProviderConfig(base_url=choice.base_url, **own_key), config.secrets, where)
    if provider == "main":
        if parent and not any(own_key.values()):
            return parent.endpoint
        provider = parent.endpoint.name if parent and parent.endpoint else config.default_provider
    if provider == "local" and "local" not in config.providers:
        if any(own_key.values()):
            raise ConfigError(f"{where} has a key, but neither a provider nor a base_url")
        return None
    if any(own_key.values()):
        options = config.providers.get(provider, ProviderConfig()).model_copy(update=own_key)
        config = config.model_copy(update={"providers": config.providers | {provider: options}})
    return config.endpoint(provider, where)


def _settle(choice: ModelChoice, endpoint: Endpoint | None, model: str, parent: ModelSettings | None) -> ModelSettings:
    defaults = _DEMO_DEFAULTS if endpoint is None else _GROQ_DEFAULTS if endpoint.is_groq else _OTHER_DEFAULTS
    options: Json = dict(defaults)
    # On Groq the plan sets the budget, not the model, so `llm.context_length` alone raises it for all.
    is_on_groq = endpoint is not None and endpoint.is_groq
    if parent and _server(parent.endpoint) == _server(endpoint) and (is_on_groq or parent.model == model):
        options["context_length"] = parent.context_length
    layers = [endpoint.options, endpoint.options.models.get(model), choice] if endpoint else [choice]
    extra_body: dict[str, Any] = {}
    for layer in filter(None, layers):
        options |= {key: value for key in ModelOptions.model_fields if (value := getattr(layer, key))}
        extra_body |= layer.extra_body
    return ModelSettings(
        endpoint=endpoint,
        model=model,
        name=model,
        context_length=options["context_length"],
        max_output_tokens=options.get("max_output_tokens") or _output_share(options["context_length"]),
        reasoning_effort=options.get("reasoning_effort"),
        extra_body=extra_body,
        quiet_s=options.get("stale_timeout_seconds"),
        timeout_s=options.get("request_timeout_seconds"),
    )


def _output_share(context_length: int) -> int:
    """Room for brief reasoning and a long Malayalam answer, and no more: the cap counts against rate limits."""
    return min(context_length // 4, max(1000, context_length // 6), 4096)


def _server(endpoint: Endpoint | None) -> tuple[str, str | None] | None:
    return (endpoint.base_url, endpoint.api_key) if endpoint else None


def _distinct(chain: list[ModelSettings]) -> list[ModelSettings]:
    """Drops repeats, and names each of the rest differently."""
    kept: dict[str, ModelSettings] = {}
    for one in chain:
        if all((_server(one.endpoint), one.model) != (_server(other.endpoint), other.model) for other in kept.values()):
            provider = one.endpoint.name if one.endpoint else "local"
            names = (one.model, f"{provider}:{one.model}", f"{provider}:{one.model}:{len(kept)}")
            name = next(name for name in names if name not in kept)
            kept[name] = replace(one, name=name)
    return list(kept.values())
