"""The home folder here has the shapes that Hermes Agent 0.19.0's own classes write."""

import json
import sqlite3
from contextlib import closing

import pytest
import yaml
from sqlalchemy import select

from tests.standins.groq import KEY, LARGE, SMALL
from tests.standins.telegram import TOKEN
from voicegw.config import load_config
from voicegw.errors import ConfigError, InputError
from voicegw.memory.facts import list_facts
from voicegw.operating.draft import Draft
from voicegw.operating.hermes import Migration
from voicegw.operating.hermes.history import read_history
from voicegw.providers.chat.settings import reply_settings
from voicegw.storage.database import Database
from voicegw.storage.tables.memory import turns

SUMMARY = "[CONTEXT COMPACTION — REFERENCE ONLY] Earlier turns.\n\n--- END OF CONTEXT SUMMARY — respond below ---"


class Hermes:
    def __init__(self, folder):
        self.folder = folder
        self.write(".env", f"TELEGRAM_BOT_TOKEN={TOKEN}\n")
        self.sql(
            "CREATE TABLE sessions (id, source, user_id, chat_id, thread_id, parent_session_id, started_at, end_reason)"
        )
        self.sql(
            "CREATE TABLE messages (id INTEGER PRIMARY KEY, session_id, role, content, timestamp, active, compacted)"
        )

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text)

    def sql(self, statement, *values):
        with closing(sqlite3.connect(self.folder / "state.db")) as connection, connection:
            connection.execute(statement, values)

    def session(self, name, chat=None, *, source="telegram", user=None, topic=None, parent=None, ended=None):
        row = (name, source, user, chat, topic, parent, bool(parent), ended)
        self.sql("INSERT INTO sessions VALUES (?, ?, ?, ?, ?, ?, ?, ?)", *row)

    def say(self, session, role, content, at, *, active=1, compacted=0):
        self.sql("INSERT INTO messages VALUES (NULL, ?, ?, ?, ?, ?, ?)", session, role, content, at, active, compacted)

    def texts(self):
        chats, _ = read_history(self.folder / "state.db")
        return {chat: [entry.text for entry in entries] for chat, entries in chats.items()}

    def convert(self, env="", **config):
        """The draft, and the report."""
        self.write("config.yaml", yaml.safe_dump(config))
        self.write(".env", env)
        draft = Draft(self.folder.parent / "agent" / "config.yaml")
        return draft, " ".join(Migration(self.folder, draft).report().split())

    def contents(self):
        return {path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}


@pytest.fixture
def hermes(tmp_path):
    return Hermes(tmp_path / "hermes")


async def test_an_agent_moves_over_whole(hermes, init, groq, telegram, voice_script, tmp_path):
    voice_script.write_text(f'{voice_script.read_text()}test "$SPEECH_KEY" = spoken-secret\n')
    script = {"type": "command", "command": f"{voice_script} {{input_path}} {{output_path}}", "voice_compatible": True}
    config = {
        "model": {"provider": "custom", "default": "llama-3.3-70b-versatile", "base_url": groq.url, "api_key": KEY},
        "providers": {"groq": {"base_url": groq.url, "key_env": "GROQ_API_KEY", "models": ["llama-3.1-8b-instant"]}},
        "auxiliary": {"compression": {"provider": "groq", "model": "qwen/qwen3-32b", "context_length": 128_000}},
        "stt": {"provider": "groq"},
        "tts": {"provider": "mine", "providers": {"mine": script}},
        "platforms": {"telegram": {"extra": {"base_url": f"{telegram.url}/bot"}}},
        "timezone": "Asia/Kolkata",
        "browser": {"headless": True},
    }
    hermes.write("config.yaml", yaml.safe_dump(config))
    variables = "TELEGRAM_ALLOWED_USERS=100,42\nTELEGRAM_HOME_CHANNEL=42\nSPEECH_KEY=spoken-secret\nFAL_KEY=unneeded"
    hermes.write(".env", f"TELEGRAM_BOT_TOKEN={TOKEN}\n{variables}")
    hermes.write("platforms/pairing/telegram-approved.json", '{"77": {"user_name": "Asha"}}')
    hermes.write("SOUL.md", "<!-- Edit this. -->\nYou are Jarvis.\n")
    hermes.write("memories/USER.md", "Lives in Kochi.\n§\nHas a dog.")
    hermes.write("memories/MEMORY.md", long_note := "A long note. " * 50)
    hermes.write("cron/jobs.json", "{}")
    hermes.session("one", "42")
    hermes.say("one", "user", "Where is the key?", 1000)
    before, path = hermes.contents(), tmp_path / "agent" / "config.yaml"

    said = await init("--from-hermes", hermes.folder, "--config", path, "--script-routes")
    await init("--from-hermes", hermes.folder, "--config", path, "--script-routes", "--force", "--no-check")

    moved = load_config(path)
    assert [chat.model for chat in groq.chats] == [LARGE, SMALL]
    assert moved.auxiliary.compression.context_length is None
    assert (moved.telegram.allowed_users, moved.timezone) == ([42, 100, 77], "Asia/Kolkata")
    assert moved.system_prompt.startswith("You are Jarvis.")
    assert moved.tts.providers[moved.tts.provider].raw_text
    assert moved.secrets.stored == {"TELEGRAM_BOT_TOKEN": TOKEN, "GROQ_API_KEY": KEY, "SPEECH_KEY": "spoken-secret"}
    assert KEY not in path.read_text() + said
    with closing(Database(moved)) as database, database.reading() as connection:
        assert [fact.text for fact in list_facts(connection, "42")] == ["Lives in Kochi.", "Has a dog."]
        texts = set(connection.execute(select(turns.c.text, turns.c.time)))
        assert texts == {(f"From my notes: {long_note.strip()}", 999), ("Where is the key?", 1000)}
    assert "retired llama-3.3-70b-versatile" in said
    assert all(item in said.partition("Left out:")[2] for item in ("browser", "FAL_KEY", "scheduled jobs"))
    assert hermes.contents() == before


def test_each_session_goes_to_its_chat(hermes):
    hermes.session("private", "42", ended="compression")
    hermes.session("continued", parent="private")
    hermes.session("early", user="43")
    hermes.session("topic", "-100", user="42", topic="5")
    hermes.session("general", "-100", topic="1")
    hermes.session("delegate", source="subagent", parent="topic")
    hermes.session("terminal", source="cli")
    hermes.session("discord", "42", source="discord")
    for at, name in enumerate(["private", "continued", "early", "topic", "general", "delegate", "terminal", "discord"]):
        hermes.say(name, "user", name, at)
    assert hermes.texts() == {"42": ["private", "continued"], "43": ["early"], "-100:5": ["topic"], "-100": ["general"]}


def test_only_what_was_said_is_kept_and_once(hermes):
    hermes.session("one", "42")
    for at, (role, text) in enumerate(
        [("user", '"Is it on?"'), ("assistant", "Yes."), ("user", "Sure?"), ("assistant", "Yes.")]
    ):
        hermes.say("one", role, text, 100 * at, active=0, compacted=1)
    hermes.say("one", "tool", "output", 400)
    hermes.say("one", "assistant", None, 401)
    hermes.say("one", "user", "Taken back.", 500, active=0)
    hermes.say("one", "user", '"Is it on?"', 0)
    hermes.say("one", "assistant", SUMMARY, 900)
    hermes.say(
        "one", "user", f"[PRIOR CONTEXT — for reference]\nSure?\n\n[END OF PRIOR CONTEXT — BELOW]\n\n{SUMMARY}", 900.1
    )
    hermes.say("one", "user", "[System note: The session was reset.]\n\nഇത് എന്താണ്?", 1000)
    parts = [{"type": "text", "text": "And this?"}, {"type": "image_url", "image_url": {"url": "data:"}}]
    hermes.say("one", "user", f"\0json:{json.dumps(parts)}", 1100)
    assert hermes.texts() == {"42": ["Is it on?", "Yes.", "Sure?", "Yes.", "ഇത് എന്താണ്?", "And this?"]}


def test_other_providers_keep_their_models_and_their_keys_leave_the_config(hermes):
    draft, report = hermes.convert(
        "OPENROUTER_API_KEY=router-secret",
        model={"provider": "custom:Home Box", "default": "qwen/qwen3-32b", "context_length": 32768},
        custom_providers=[{"name": "Home Box", "base_url": "http://127.0.0.1:1/v1", "api_key": "home-secret"}],
        fallback_providers=[{"provider": "openrouter", "model": "a/b"}, {"provider": "anthropic", "model": "claude"}],
        auxiliary={"compression": {"provider": "auto", "model": "", "timeout": 120, "extra_body": {}}},
    )
    chain, _ = reply_settings(draft.config())
    assert [(one.model, one.endpoint.api_key) for one in chain] == [
        ("qwen/qwen3-32b", "home-secret"),
        ("a/b", "router-secret"),
    ]
    assert chain[0].context_length == 32768
    assert draft.get("auxiliary.compression") == {"timeout": 120}
    assert "secret" not in str(draft.settings)
    assert "claude on 'anthropic'" in report


def test_a_bare_model_name_is_openrouters_if_hermes_had_that_key(hermes):
    draft, _ = hermes.convert("OPENROUTER_API_KEY=router-secret", model="a/b")
    assert draft.get("llm") == {"provider": "openrouter", "model": "a/b"}
    draft, report = hermes.convert(model="a/b")
    assert not draft.get("llm")
    assert "a/b" in report


def test_built_in_speech_is_kept_where_voicegw_has_it(hermes):
    draft, _ = hermes.convert(
        stt={"provider": "local", "local": {"model": "base"}},
        tts={"provider": "edge", "edge": {"voice": "ml-IN-MidhunNeural"}},
    )
    assert draft.get("stt") == {"provider": "local", "model": "base"}
    assert draft.config().tts.providers["edge"].voice == "ml-IN-MidhunNeural"
    draft, report = hermes.convert(stt={"provider": "mistral"}, tts={"provider": "elevenlabs"})
    assert draft.settings == {}
    assert "'mistral'" in report
    assert "'elevenlabs'" in report


def test_a_script_may_be_declared_beside_the_built_in_voices(hermes):
    draft, report = hermes.convert(tts={"provider": "mine", "mine": {"command": "speak {input_path}", "pitch": 2}})
    assert draft.get("tts") == {"provider": "mine", "providers": {"mine": {"command": "speak {input_path}"}}}
    assert "tts.providers.mine.pitch" in report


def test_access_and_tools_are_never_wider_than_they_were(hermes):
    draft, report = hermes.convert(
        "TELEGRAM_ALLOWED_USERS=*, @asha,42\nTELEGRAM_ALLOW_ALL_USERS=true",
        telegram={"group_allowed_chats": [-100]},
        mcp_servers={
            "notes": {"command": "notes", "env": {"TOKEN": "notes-secret"}},
            "files": {"command": "files", "tools": {"include": ["read"]}},
            "off": {"command": "off", "enabled": False},
        },
    )
    assert draft.get("telegram") == {"allowed_users": [42], "allowed_groups": [-100]}
    assert draft.get("tools.mcp_servers") == {"notes": {"command": "notes", "env": {"TOKEN": "${NOTES_TOKEN}"}}}
    assert draft.secrets == {"NOTES_TOKEN": "notes-secret"}
    assert all(item in report for item in ("'@asha'", "TELEGRAM_ALLOW_ALL_USERS", "mcp_servers.files"))


def test_a_value_that_voicegw_would_refuse_is_left_out_with_the_reason(hermes):
    hermes.write("SOUL.md", "You are Hermes Agent, an intelligent AI assistant. Be brief in your investigations.\n")
    draft, report = hermes.convert(timezone="Mars/Olympus", model=[1], providers={"odd": None}, tts="loud")
    assert draft.settings == {}
    assert "unknown time zone" in report


async def test_a_wrong_or_damaged_folder_writes_nothing(hermes, init, tmp_path):
    path = tmp_path / "agent" / "config.yaml"
    with pytest.raises(ConfigError, match="has no config"):
        await init("--from-hermes", tmp_path, "--config", path, "--no-check")
    with pytest.raises(ConfigError, match="among Hermes's own files"):
        await init("--from-hermes", hermes.folder, "--config", hermes.folder / "new.yaml", "--no-check")
    hermes.write("state.db", "not a database, but long enough to be taken for one")
    with pytest.raises(InputError, match=r"cannot read .*state\.db"):
        await init("--from-hermes", hermes.folder, "--config", path, "--no-check")
    assert not path.parent.exists()
