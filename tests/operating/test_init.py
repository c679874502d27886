import asyncio
import io
import os
import pty
import sys

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from tests.standins import sarvam
from tests.standins.groq import KEY, LARGE
from tests.standins.telegram import TOKEN
from voicegw.config import load_config
from voicegw.config.secrets import read_env_file
from voicegw.errors import ConfigError, VoicegwError
from voicegw.operating.draft import Draft


@pytest.fixture
def path(tmp_path):
    return tmp_path / "agent" / "config.yaml"


@pytest.fixture
def urls(path, telegram, groq):
    return ["--config", path, "--telegram-url", telegram.url, "--groq-url", groq.url]


async def test_flags_alone_give_a_short_config_that_doctor_passes(init, urls, path, command, groq, tmp_path):
    async with sarvam.SarvamStandIn() as malayalam:
        said = await init(
            *urls,
            *("--telegram-token", TOKEN, "--groq-key", KEY, "--users", "42, 43", "--languages", "English and ml-IN"),
            *("--sarvam-key", sarvam.KEY, "--sarvam-url", malayalam.url, "--timezone", "kolkata", "--voice", "eSpeak"),
        )
        assert all(checked in said for checked in ("@test_voice_bot", LARGE, "sarvam/", "tts espeak"))
        assert malayalam.uploads and groq.transcriptions
        assert not (tmp_path / "xdg-data").exists()
        done = await command("doctor", "--config", path)
    assert done.status == 0, done.out

    assert yaml.safe_load(path.read_text()) == {
        "timezone": "Asia/Kolkata",
        "telegram": {"api_url": urls[3], "allowed_users": [42, 43]},
        "providers": {"groq": {"base_url": groq.url}},
        "stt": {"sarvam": {"base_url": malayalam.url}, "languages": ["en", "ml"], "by_language": {"ml": "sarvam"}},
        "tts": {"provider": "espeak"},
    }
    secrets = {"TELEGRAM_BOT_TOKEN": TOKEN, "GROQ_API_KEY": KEY, "SARVAM_API_KEY": sarvam.KEY}
    assert read_env_file(path.with_name(".env")) == secrets
    assert path.with_name(".env").stat().st_mode & 0o777 == 0o600
    assert not any(secret in said for secret in secrets.values())


async def test_a_token_alone_keeps_everything_local_and_downloads_nothing(init, urls, path, monkeypatch, tmp_path):
    monkeypatch.setenv("TELEGRAM_BOT_TOKEN", TOKEN)
    said = await init(*urls, "--malayalam", "local")
    config = load_config(path)
    assert (config.default_provider, config.tts.provider) == ("local", "piper")
    assert f"{config.stt.by_language['ml'].model} is not downloaded yet" in said
    assert read_env_file(path.with_name(".env")) == {"TELEGRAM_BOT_TOKEN": TOKEN}
    assert not list((tmp_path / "cache").rglob("*--*"))


async def test_at_a_terminal_a_wrong_answer_is_asked_again_and_secrets_are_not_shown(urls, path):
    talk = [
        ("Bot token:", "not a token"),
        ("Bot token:", f"{TOKEN}x"),
        ("Keep it anyway?", "n"),
        ("Bot token:", TOKEN),
        ("Groq API key, or none:", KEY),
        ("the owner's first:", "@asha"),
        ("the owner's first:", ""),
        ("[en, ml]:", ""),
        ("Who hears Malayalam [none]:", ""),
        ("Time zone or city", "Asia/Kolkatta"),
        ("did you mean 'Asia/Kolkata'?", "Dubai"),
        ("Voice [edge]:", "espeak"),
    ]
    ours, theirs = pty.openpty()
    words = [sys.executable, "-m", "voicegw", "init", *map(str, urls)]
    terminal = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    process = await asyncio.create_subprocess_exec(*words, start_new_session=True, **terminal)
    os.close(theirs)
    screen = ""
    with io.FileIO(ours, "r+") as keyboard:
        for prompt, answer in [*talk, ("voicegw serve", "")]:
            start = len(screen)
            while prompt not in screen[start:]:
                screen += (await asyncio.to_thread(keyboard.read, 4096)).decode()
            await asyncio.sleep(0.05)  # a hidden prompt drops what was typed before it turned the echo off
            keyboard.write(f"{answer}\n".encode())
        assert await process.wait() == 0
    assert "Unauthorized" in screen
    assert "goes to Microsoft" in screen
    assert TOKEN not in screen
    assert KEY not in screen
    config = load_config(path)
    assert (config.timezone, config.default_provider, config.telegram.allowed_users) == ("Asia/Dubai", "groq", [])


async def test_a_key_that_is_refused_writes_nothing_unless_checks_are_off(init, urls, path, groq):
    flags = [*urls, "--telegram-token", TOKEN, "--groq-key", "gsk_revoked"]
    with pytest.raises(VoicegwError, match="nothing was written"):
        await init(*flags)
    assert not path.parent.exists()
    requests = len(groq.chats)
    await init(*flags, "--no-check")
    assert path.exists()
    assert len(groq.chats) == requests


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--telegram-token", ""], "TELEGRAM_BOT_TOKEN is needed"),
        (["--telegram-token", "abcdef"], "not a bot token"),
        (["--groq-key", "gsk_a b"], "cannot hold spaces"),
        (["--users", "@asha"], "is a number"),
        (["--languages", "malyalam"], "did you mean 'malayalam'"),
        (["--languages", "en", "--malayalam", "local"], "not in languages"),
        (["--malayalam", "whisper"], "expected sarvam"),
        (["--malayalam", "sarvam"], "SARVAM_API_KEY is needed"),
        (["--voice", "egde"], "did you mean 'edge'"),
        (["--telegram-url", "localhost"], "telegram.api_url"),
    ],
)
async def test_a_bad_flag_is_named(init, path, flags, cause):
    with pytest.raises(ConfigError, match=cause):
        await init("--config", path, "--no-check", "--telegram-token", TOKEN, *flags)
    assert not path.exists()


async def test_nothing_is_overwritten_unasked(init, path):
    flags = ["--config", path, "--no-check", "--telegram-token", TOKEN]
    path.parent.mkdir()
    (env := path.with_name(".env")).write_text(before := "# mine\nTELEGRAM_BOT_TOKEN=1:old\nOTHER=kept\n")
    with pytest.raises(ConfigError, match="another TELEGRAM_BOT_TOKEN"):
        await init(*flags)
    path.write_text("timezone: UTC\n")
    with pytest.raises(ConfigError, match=r"config\.yaml exists"):
        await init(*flags)
    assert (env.read_text(), path.read_text()) == (before, "timezone: UTC\n")

    await init(*flags, "--force")
    assert read_env_file(env) == {"TELEGRAM_BOT_TOKEN": TOKEN, "OTHER": "kept"}
    assert env.with_name(".env.1.bak").read_text() == before
    assert path.with_name("config.yaml.1.bak").read_text() == "timezone: UTC\n"
    assert {file.stat().st_mode & 0o777 for file in path.parent.iterdir()} == {0o600}


async def test_a_key_in_the_environment_that_would_win_is_pointed_out(init, urls, monkeypatch):
    monkeypatch.setenv("GROQ_API_KEY", "gsk_stale")
    assert "another GROQ_API_KEY" in await init(*urls, "--telegram-token", TOKEN, "--groq-key", KEY)


@given(secret=st.text("ab'\"\\$#={} ", min_size=1).map(str.strip).filter(bool), persona=st.text(min_size=1))
def test_what_is_written_reads_back_the_same(tmp_path_factory, secret, persona):
    draft = Draft(tmp_path_factory.mktemp("agent") / "config.yaml", {"system_prompt": persona}, {"MY_KEY": secret})
    draft.write()
    config = load_config(draft.path)
    assert (config.system_prompt, config.secrets.stored) == (persona, {"MY_KEY": secret})
