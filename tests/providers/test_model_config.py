import ssl
import subprocess
import sys

import pytest

from tests.providers.asking import ask
from tests.standins.groq import KEY, LARGE, SMALL, GroqStandIn
from voicegw.errors import ConfigError, ProviderError
from voicegw.health import Health
from voicegw.providers.chat.building import is_demo, reply_model, summary_model
from voicegw.providers.chat.settings import DEMO_MODEL, summary_settings


async def test_defaults_on_groq_fit_the_free_plan(groq, build):
    reply, summary = build(), build(summary_model)
    assert (reply.choices, summary.choices) == ([LARGE, SMALL], [SMALL])
    assert reply.context_length == summary.context_length == 7000
    await ask(reply), await ask(summary)
    assert [chat.body["reasoning_effort"] for chat in groq.chats] == ["low", "low"]


def test_the_key_alone_decides_between_groq_and_the_demo(make_config, monkeypatch):
    assert is_demo(make_config()) and summary_model(make_config(), Health()).choices == [DEMO_MODEL]
    monkeypatch.setenv("GROQ_API_KEY", KEY)
    assert not is_demo(make_config()) and is_demo(make_config(llm={"provider": "local"}))


def test_building_imports_nothing_heavy():
    code = (
        "import sys; from voicegw.config import load_config; from voicegw.providers.chat.building import *;"
        "reply_model(load_config(), Health()); print(*{'groq', 'httpx', 'ctranslate2', 'numpy'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout.strip() == b""


async def test_one_setting_raises_the_budget_for_every_groq_model(groq, build):
    keys = {"llm": {"context_length": 60_000}}
    assert build(summary_model, **keys).context_length == 60_000
    assert (await ask(build(**keys), "word " * 20_000, preferred_model=SMALL)).model == SMALL


@pytest.mark.parametrize("path", ["", "/", "/v1", "/v1/", "/v1/chat/completions"])
async def test_a_keyless_server_is_reached_by_base_url_and_sent_no_key(other, build, monkeypatch, path):
    monkeypatch.setenv("GROQ_API_KEY", KEY)
    monkeypatch.setenv("GROQ_BASE_URL", other.url + "/wrong")
    completion = await ask(build(llm={"base_url": other.url.removesuffix("/v1") + path, "model": "gemma"}))
    (chat,) = other.chats
    assert "authorization" not in chat.headers and "reasoning_effort" not in chat.body
    assert chat.body["max_tokens"] == 1000 and completion.usage.prompt_tokens == chat.tokens


async def test_groqs_key_does_not_follow_a_base_url_to_another_server(other, build):
    choice = {"provider": "groq", "base_url": other.url, "model": "phi"}
    await ask(build(summary_model, auxiliary={"compression": choice}))
    assert "authorization" not in other.chats[0].headers


@pytest.mark.parametrize(
    ("url_key", "secret"),
    [
        ("base_url", {"key_env": "MY_KEY"}),
        ("baseUrl", {"api_key_env": "MY_KEY"}),
        ("url", {"keyEnv": "MY_KEY"}),
        ("api", {"apiKeyEnv": "MY_KEY"}),
        ("base_url", {"api_key": "${MY_KEY}"}),
        ("base_url", {"apiKey": KEY}),
    ],
)
async def test_every_spelling_of_address_and_key_works_on_every_path(groq, build, monkeypatch, url_key, secret):
    monkeypatch.setenv("MY_KEY", KEY)
    access = {url_key: groq.url} | secret
    assert (await ask(build(providers={"groq": access}))).model == LARGE
    assert (await ask(build(summary_model, providers={"groq": access}))).model == SMALL
    assert (await ask(build(llm=access | {"model": SMALL}))).model == SMALL
    assert (await ask(build(summary_model, auxiliary={"compression": access | {"model": SMALL}}))).model == SMALL


async def test_the_summary_may_have_its_own_key(groq, build):
    groq.key = "gsk_second"
    assert (await ask(build(summary_model, auxiliary={"compression": {"api_key": groq.key}}))).model == SMALL


@pytest.mark.parametrize(
    "naming",
    [
        {"model": "phi"},
        {"default_model": "phi"},
        {"defaultModel": "phi"},
        {"models": ["phi", "gemma"]},
        {"models": [{"id": "phi", "name": "Phi"}]},
        {"models": [{"name": "phi"}]},
        {"models": {"phi": None}},
    ],
)
async def test_another_provider_summarises_with_its_own_model_and_has_no_fallback(groq, other, build, naming):
    keys = {"providers": {"Home": {"base_url": other.url} | naming}, "llm": {"provider": "custom:home"}}
    assert [(await ask(build(kind, **keys))).model for kind in (reply_model, summary_model)] == ["phi", "phi"]
    assert len(build(**keys).probes()) == 1 and not groq.chats


async def test_blocks_pasted_from_hermes_agent_work_and_the_nearest_setting_wins(other, build, monkeypatch):
    monkeypatch.setenv("GATE", "open-sesame")
    home = {
        "name": "Home",
        "provider": "home",
        "discover_models": False,
        "rate_limit_delay": 0,
        "api_key": "",
        "base_url": other.url,
        "transport": "chat_completions",
        "contextLength": 9000,
        "reasoning_effort": "high",
        "models": {"phi": {"context_length": 16_000, "max_tokens": 300, "supports_vision": False}},
        "extra_body": {"temperature": 0.1, "top_p": 0.5, "stream_options": None},
        "extra_headers": {"X-Gate-Token": "${GATE}", "X-Tier": 2},
    }
    blank = {"base_url": "", "api_key": "", "reasoning_effort": "", "timeout": 120}
    compression = blank | {"provider": "main", "model": "phi", "extra_body": {"temperature": 0}}
    keys = {"providers": {"home": home}, "llm": {"provider": "home", "model": "gemma", "max_output_tokens": 99}}
    reply, summary = build(**keys), build(summary_model, **keys, auxiliary={"compression": compression})
    assert (reply.context_length, reply.max_output_tokens, summary.context_length) == (9000, 99, 16_000)
    await ask(summary)
    body, headers = other.chats[0].body, other.chats[0].headers
    assert (body["temperature"], body["top_p"], body["reasoning_effort"], body["max_tokens"]) == (0, 0.5, "high", 300)
    assert "stream_options" not in body and (headers["x-gate-token"], headers["x-tier"]) == ("open-sesame", "2")


@pytest.mark.parametrize(("given", "sent"), [("High", "high"), (False, "low"), ("ultra", "high"), ("default", None)])
async def test_reasoning_effort_becomes_one_that_groq_takes(groq, build, given, sent):
    await ask(build(llm={"reasoning_effort": given}))
    assert groq.chats[0].body.get("reasoning_effort") == sent


def test_each_summary_model_has_a_timeout(make_config):
    compression = {"timeout": 7, "fallbacks": ["a/b", {"model": "c/d", "timeout": 9}]}
    assert [one.timeout_s for one in summary_settings(make_config(auxiliary={"compression": compression}))] == [7, 7, 9]


async def test_certificates_are_checked_unless_the_config_says_otherwise(build, tmp_path):
    key, cert = tmp_path / "key.pem", tmp_path / "cert.pem"
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext"
    subprocess.run([*make.split(), "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", cert], check=True)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(cert, key)
    async with GroqStandIn(ssl_context=context) as secure:
        access = secure.config["providers"]["groq"]
        with pytest.raises(ProviderError, match="Cert"):
            await ask(build(summary_model, providers={"groq": access}))
        for trust in ({"ssl_ca_cert": "cert.pem"}, {"ssl_verify": False}):
            assert (await ask(build(providers={"groq": access | trust}))).model == LARGE


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"auxiliary": {"compression": {"provider": "auto"}}}, "there is no 'auto'"),
        ({"auxiliary": {"compression": {"timout": ""}}}, "did you mean 'timeout'"),
        ({"auxiliary": {"compression": {"timeout": 0}}}, "greater than 0"),
        ({"llm": {"provider": "grok"}}, "did you mean 'groq'"),
        ({"llm": {"provider": "groq"}}, "needs GROQ_API_KEY"),
        ({"llm": {"model": LARGE}}, "not a local model"),
        ({"llm": {"provider": "ollama"}}, "llm.model is not set"),
        ({"llm": {"api_key": "secret"}}, "neither a provider nor a base_url"),
        ({"llm": {"fallbacks": [{"provider": "openrouter"}]}}, "llm.fallbacks.0 .* needs OPENROUTER_API_KEY"),
        ({"llm": {"base_url": "localhost:8080"}}, "not an address"),
        ({"llm": {"base_url": "http://localhost:port"}}, "not an address"),
        ({"llm": {"base_url": "http://localhost", "api_key": "“quoted”"}}, "not plain ASCII"),
        ({"llm": {"max_tokens": 2000}}, "over half of context_length"),
        ({"providers": {"groq": {"key_env": KEY}}}, "the key itself goes in api_key"),
        ({"providers": {"x": {"api_mode": "anthropic_messages"}}}, "chat_completions"),
        ({"providers": {"x": {}}, "llm": {"provider": "x"}}, "needs a base_url"),
    ],
)
def test_a_mistake_is_named(make_config, keys, said):
    with pytest.raises(ConfigError, match=said) as raised:
        reply_model(make_config(**keys), Health())
    assert KEY not in str(raised.value)
