from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from voicegw.config import default_config_path, load_config
from voicegw.errors import ConfigError
from voicegw.exchange import ChatSettings

SAMPLE = "timezone: Asia/Kolkata\nsystem_prompt: ജാർവിസ്\ntelegram:\n  allowed_users: [42]\n"
PASSWORD = "hunter2hunter2"


@pytest.fixture
def load(tmp_path):
    def write_and_load(content):
        (path := tmp_path / "config.yaml").write_bytes(content.encode() if isinstance(content, str) else content)
        return load_config(path)

    return write_and_load


@pytest.fixture
def refusal(load):
    def said(content):
        with pytest.raises(ConfigError) as raised:
            load(content)
        assert "\n" not in str(raised.value)
        return str(raised.value)

    return said


@pytest.mark.parametrize(
    "saved",
    [
        SAMPLE.encode("utf-8-sig"),
        SAMPLE.encode("utf-16"),
        SAMPLE.replace("\n", "  \r\n\r\n"),
        f"---\n{SAMPLE}stt:\n",
        SAMPLE.replace("telegram", "Telegram").replace("Asia/Kolkata", "kolkata"),
        SAMPLE.replace("[42]", "[042]"),
        SAMPLE.replace("[42]", "'42'"),
    ],
)
def test_a_file_means_the_same_however_it_was_saved(load, saved):
    assert load(saved).model_dump() == load(SAMPLE).model_dump()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("llm:\n\tmodel: a", "line 2: it is indented with a tab"),
        ("```yaml\nllm: {}\n```", "line 1: it starts with a backtick"),
        ("llm: {}\ndata_dir:\xa0/x\ntimezone: UTC", "line 2: it has a no-break space"),
        ("llm: {}\nsystem_prompt: 'open\nstt: {}\n", "line 2: a quote or bracket is never closed"),
        ("llm: {}\n---\nstt: {}", "two documents"),
        ('data_dir: "C:\\data"', "single quotes"),
        ("llm: {}\nllm: {}", "line 2: 'llm' appears twice"),
        ("llm: {}\nLLM: {}", "'llm' appears twice"),
        ("llm: {timeout: 1:30}", "llm.timeout"),
        ("telegram: {alowed_users: [1]}", "telegram: unknown key 'alowed_users'; did you mean 'allowed_users'?"),
        ("timezone: Asia/Kolkatta", "did you mean 'Asia/Kolkata'?"),
        ("timezone: 2024-13-45", "unknown time zone"),
        ("- llm", "expected keys with values"),
        ("false", "expected keys with values"),
        ("database_url: sqlite:///x.db", "expected postgresql://"),
        ("system_prompt: café".encode("latin-1"), "not UTF-8"),
        pytest.param("#" * (2**20 + 1), "over 1 MB", id="large"),
        pytest.param("llm: " + "[" * 600 + "]" * 600, "nested too deeply", id="deep"),
        ("llm: &a {extra_body: *a}", "nested too deeply"),
        pytest.param(
            "a0: &a0 [0]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1},' * 9}]\n" for n in range(1, 12)),
            "too many",
            id="aliases",
        ),
    ],
)
def test_a_mistake_is_named_in_one_line(refusal, content, cause):
    assert cause in refusal(content)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (f"llm: {{api_key: *{PASSWORD}}}", "in quotes"),
        (f"llm:\n  api_key: !{PASSWORD}", "in quotes"),
        (f"llm: {{api_key:{PASSWORD}}}", "'api_key' needs a colon and a space"),
        (f"telegram: {{token: {PASSWORD}}}", ".env"),
        (f"{{GROQ_API_KEY={PASSWORD}}}", ".env"),
        (f"GROQ_API_KEY={PASSWORD}", "expected keys with values"),
        (f"database_url: postgresql://me:a@{PASSWORD}@db/x", "%40"),
        (f"database_url: postgresql://me:{PASSWORD}/a@db/x", "%2F"),
        (f"tts: {{provider: gsk_{PASSWORD}{PASSWORD}}}", "unknown provider '[secret]'"),
    ],
)
def test_an_error_never_quotes_a_secret(refusal, content, cause):
    said = refusal(content)
    assert cause in said
    assert PASSWORD not in said


def test_a_stored_secret_pasted_in_the_wrong_place_is_not_quoted(refusal, tmp_path):
    (tmp_path / ".env").write_text("SARVAM_API_KEY=misplaced-value\n")
    assert "unknown provider '[secret]'" in refusal("tts: {provider: misplaced-value}")


def test_the_database_url_can_come_from_the_secrets(load, refusal, tmp_path):
    url = f"postgresql://me:{PASSWORD}@db:5432/voicegw?sslmode=require"
    assert load("").database_url is None
    (tmp_path / ".env").write_text(f"VOICEGW_DATABASE_URL={url}\n")
    assert load("").database_url == url
    assert PASSWORD not in repr(load(""))
    assert load("database_url: postgresql:///x?host=/run/pg").database_url == "postgresql:///x?host=/run/pg"
    (tmp_path / ".env").write_text("VOICEGW_DATABASE_URL=mysql://db\n")
    assert "in VOICEGW_DATABASE_URL" in refusal("")


def test_paths_start_at_the_configs_folder(load, tmp_path):
    config = load("data_dir: state")
    assert config.pronunciations_path == tmp_path / "state" / "pronunciations.txt"
    assert load("pronunciations: ~/words.txt").pronunciations_path == Path.home() / "words.txt"


def test_systemd_gives_the_default_data_dir(load, monkeypatch, tmp_path):
    assert load("").data_dir == tmp_path / "xdg-data" / "voicegw"
    monkeypatch.setenv("STATE_DIRECTORY", "/var/lib/voicegw-jarvis")
    assert load("").data_dir == Path("/var/lib/voicegw-jarvis")


def test_a_chats_zone_wins_over_the_configs(load):
    config = load("timezone: new york")
    assert config.zone(ChatSettings()).key == "America/New_York"
    assert config.zone(ChatSettings(timezone="Asia/Dubai")).key == "Asia/Dubai"


def test_only_the_default_file_may_be_missing(monkeypatch, tmp_path):
    assert load_config().path == default_config_path() == tmp_path / "xdg-config" / "voicegw" / "config.yaml"
    monkeypatch.setenv("VOICEGW_CONFIG", str(tmp_path / "named.yaml"))
    with pytest.raises(ConfigError, match=r"cannot read .*named\.yaml"):
        load_config()


KEYS = st.sampled_from(["llm", "tts", "stt", "telegram", "providers", "models", "provider", "data_dir", "timezone"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
)


@given(st.text("ab1:-[]{}#&*!|>'\"%@` \t\n", max_size=30) | st.dictionaries(KEYS, VALUES).map(yaml.safe_dump))
def test_any_text_loads_or_is_a_config_error(tmp_path_factory, text):
    (path := tmp_path_factory.getbasetemp() / "any.yaml").write_text(text)
    try:
        assert load_config(path).path == path
    except ConfigError as error:
        assert str(path) in str(error)


def test_a_provider_may_be_named_in_any_letter_case(make_config):
    config = make_config(
        providers={"Home": {"base_url": "http://127.0.0.1:1/v1"}},
        stt={"provider": "HOME"},
        tts={"provider": "ESPEAK", "fallbacks": ["mine"], "providers": {"Mine": {"command": "true"}}},
    )
    assert config.endpoint(config.stt.provider, "stt").base_url == "http://127.0.0.1:1/v1"
    assert (config.tts.provider, list(config.tts.providers)) == ("espeak", ["mine"])
