"""Hermes's providers, its model with the fallbacks, and its compression model."""

from typing import Any

from voicegw.config.models import CompressionConfig, Fallback, LlmConfig
from voicegw.config.providers import ProviderConfig
from voicegw.config.section import Section
from voicegw.exchange import Json
from voicegw.operating.hermes.home import Home, as_block, as_list, plain_name
from voicegw.providers.chat.settings import GROQ_LARGE, GROQ_SMALL

_GROQ_HOST = "api.groq.com"
_KEYS_BY_HOST = {"api.openai.com": "OPENAI_API_KEY", "openrouter.ai": "OPENROUTER_API_KEY"}
_RETIRED_ON_GROQ = {
    "llama-3.3-70b-versatile": GROQ_LARGE,
    "llama-3.1-8b-instant": GROQ_SMALL,
    "meta-llama/llama-4-scout-17b-16e-instruct": GROQ_LARGE,
    "meta-llama/llama-4-maverick-17b-128e-instruct": GROQ_LARGE,
    "moonshotai/kimi-k2-instruct": GROQ_LARGE,
    "moonshotai/kimi-k2-instruct-0905": GROQ_LARGE,
    "groq/compound": GROQ_LARGE,
    "groq/compound-mini": GROQ_SMALL,
    "qwen/qwen3-32b": GROQ_LARGE,
    "qwen/qwen3.6-27b": GROQ_LARGE,
}


def carry_models(home: Home) -> None:
    home.carry_secret("GROQ_API_KEY")
    _carry_providers(home)
    named = home.take("model")
    main = dict(named) if isinstance(named, dict) else {"model": named}
    main["model"] = main.pop("default", None) or main.get("model")
    if str(main.get("provider") or "auto") == "auto" and not main.get("base_url") and main["model"]:
        main["provider"] = "openrouter" if home.variables_in("OPENROUTER_API_KEY") else "auto"
    home.adopt("llm", _choice(home, main, LlmConfig, "model"), "model")
    fallbacks = [*as_list(home.take("fallback_providers")), *as_list(home.take("fallback_model"))]
    home.adopt("llm.fallbacks", _fallbacks(home, fallbacks, "fallback_providers"), "fallback_providers")

    where = "auxiliary.compression"
    summary = dict(as_block(home.take(where)))
    chain = _fallbacks(home, summary.pop("fallback_chain", None), f"{where}.fallback_chain")
    if summary.get("provider") == "auto":
        del summary["provider"]
        home.changed.append(f"{where}: there is no 'auto', so summaries use the provider of the replies")
    home.adopt(where, _choice(home, summary, CompressionConfig, where), where)
    home.adopt(f"{where}.fallbacks", chain, f"{where}.fallback_chain")


def _carry_providers(home: Home) -> None:
    listed = {as_block(entry).get("name", "custom"): entry for entry in as_list(home.take("custom_providers"))}
    for typed, block in (listed | as_block(home.take("providers"))).items():
        name, source = plain_name(typed).lower(), f"providers.{typed}"
        provider = home.fit(block, ProviderConfig, source)
        provider.pop("name", None)
        for alias in provider.keys() & {"url", "api", "baseurl"}:
            provider["base_url"] = provider.pop(alias)
        if not (provider.get("base_url") or name in ("groq", "openrouter", "ollama")):
            home.left_out.append(f"{source} (it has no base_url)")
            continue
        if name == "groq":
            _share_groq_key(home, provider)
        if name == "groq" or _host(provider) == _GROQ_HOST:
            _modernise(home, provider, source)
        _hide_keys(home, provider, name)
        home.adopt(f"providers.{name}", provider, source)
    if not home.draft.get("providers.groq.base_url"):
        home.adopt("providers.groq.base_url", home.take_variable("GROQ_BASE_URL"), "GROQ_BASE_URL")


def _fallbacks(home: Home, blocks: Any, source: str) -> list[Json]:
    return [choice for block in as_list(blocks) if (choice := _choice(home, block, Fallback, source))]


def _choice(home: Home, block: Any, section: type[Section], source: str) -> Json:
    """Empty if it names a provider that voicegw cannot reach."""
    choice = home.fit(block, section, source)
    provider = plain_name(choice.pop("provider", "main")).lower().removeprefix("custom:")
    known = as_block(home.draft.get("providers"))
    if base_url := choice.get("base_url"):
        is_groq = _host(choice) == _GROQ_HOST or base_url == home.draft.get("providers.groq.base_url")
        provider = "groq" if is_groq else "openrouter" if _host(choice) == "openrouter.ai" else "main"
        if provider != "main":
            del choice["base_url"]
        elif (name := _KEYS_BY_HOST.get(_host(choice))) and not choice.keys() & {"api_key", "key_env"}:
            choice["key_env"] = name
    elif provider not in ("main", "groq", "openrouter", "ollama", *known):
        home.left_out.append(f"{source} ({choice.get('model')} on '{provider}', which needs a base_url here)")
        return {}
    if provider == "openrouter":
        home.carry_secret("OPENROUTER_API_KEY")
    if provider == "groq":
        _share_groq_key(home, choice)
    if not choice.get("base_url") and _is_on_groq(home, provider):
        _modernise(home, choice, source)
    _hide_keys(home, choice, source)
    return choice if provider == "main" else {"provider": provider} | choice


def _share_groq_key(home: Home, block: Json) -> None:
    """As GROQ_API_KEY it serves hearing too, and is the key that `init` asks about."""
    key = str(block.get("api_key", ""))
    if key and "${" not in key and home.draft.secrets.setdefault("GROQ_API_KEY", key) == key:
        del block["api_key"]


def _is_on_groq(home: Home, provider: str) -> bool:
    if provider == "main" and not home.draft.get("llm.base_url"):
        provider = home.draft.get("llm.provider") or "groq"
    return provider == "groq" or _host(as_block(home.draft.get(f"providers.{provider}"))) == _GROQ_HOST


def _modernise(home: Home, block: Json, source: str) -> None:
    """For a block on Groq."""
    for key in block.keys() & {"model", "default_model"}:
        if successor := _RETIRED_ON_GROQ.get(retired := str(block[key])):
            block[key] = GROQ_SMALL if "compression" in source else successor
            home.changed.append(f"{source}: Groq has retired {retired}, so it is now {block[key]}")
    # Hermes wants the model's whole window here, and the free plan would refuse a request of that size.
    if block.pop("context_length", None):
        home.changed.append(
            f"{source}: context_length now fits Groq's free plan; raise llm.context_length on a paid one"
        )
    if models := block.pop("models", None):
        ids = [as_block(row).get("id") or as_block(row).get("name") or row for row in as_list(models)]
        ids = [*models] if isinstance(models, dict) else ids
        block["models"] = list(dict.fromkeys(_RETIRED_ON_GROQ.get(str(model), str(model)) for model in ids))
        if gone := [model for model in map(str, ids) if model in _RETIRED_ON_GROQ]:
            home.changed.append(f"{source}.models: Groq has retired {', '.join(gone)}; successors are listed")


def _hide_keys(home: Home, block: Json, owner: str) -> None:
    for key in block.keys() & {"api_key", "apikey"}:
        block[key] = home.move_to_secrets(block[key], owner, "API_KEY")
    for header, value in as_block(block.get("extra_headers")).items():
        block["extra_headers"][header] = home.move_to_secrets(value, owner, str(header))


def _host(block: Json) -> str:
    return str(block.get("base_url", "")).partition("://")[2].partition("/")[0].lower()
