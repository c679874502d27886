import json
import socket

import pytest

from tests.standins.groq import FOREVER, KEY, LARGE, SMALL, Heard, Reply, unavailable
from tests.standins.telegram import TOKEN
from voicegw.errors import VoicegwError
from voicegw.operating import doctor
from voicegw.operating.findings import attempt
from voicegw.storage.database import Database
from voicegw.storage.lock import lock_data
from voicegw.telegram import access


@pytest.fixture
def configure(make_config, groq, telegram, voice_script, monkeypatch):
    monkeypatch.setenv("TELEGRAM_BOT_TOKEN", TOKEN)
    groq.reply = "Asha is moving to Kochi in March, and asked for a packing list."

    def make(bot=None, **keys):
        # Standing in for eSpeak too keeps each test from starting two more interpreters.
        script = {"command": f"{voice_script} {{input_path}} {{output_path}}", "format": "wav"}
        tts = {"provider": "mine", "providers": {"mine": script, "espeak": script}}
        bot = {"api_url": telegram.url, "allowed_users": [42]} | (bot or {})
        return make_config(**groq.config | {"telegram": bot, "tts": tts} | keys)

    return make


async def problems(config):
    findings = [finding async for finding in doctor.examine(config, download_fallbacks=False)]
    return [finding for finding in findings if finding.status != "ok"]


async def test_every_path_gets_a_real_request_beside_a_running_bot(configure, command, groq, telegram):
    config = configure()
    config.data_dir.mkdir()
    with lock_data(config.data_dir, fix=""):
        done = await command("doctor", "--json", "--notify", "--config", config.path)
    findings = [json.loads(line) for line in done.out.splitlines()]
    assert (done.status, done.err) == (0, "")
    assert all(finding["status"] == "ok" and finding["ms"] >= 0 for finding in findings)
    areas = [finding["area"] for finding in findings]
    assert areas == ["telegram", "storage", "route", "stt", "stt", "llm", "llm", "compression", "tts", "tts"]
    assert [chat.model for chat in groq.chats] == [LARGE, SMALL, SMALL]
    assert [upload.model for upload in groq.transcriptions] == ["whisper-large-v3-turbo", "whisper-large-v3"]
    assert {call.method for call in telegram.log} == {"getMe", "getWebhookInfo"}


async def test_a_dead_fallback_fails_with_its_cause_and_fix_and_the_owner_is_told(configure, command, telegram):
    config = configure(llm={"fallbacks": ["llama-3.3-70b-versatile"]})
    done = await command("doctor", "--notify", "--config", config.path)
    assert done.status == 1
    assert "FAIL  llm llama-3.3-70b-versatile (fallback)" in done.out
    assert "Fix: The server offers" in done.out
    assert "Failed: 1." in done.out
    assert KEY not in done.out + done.err
    [told] = telegram.texts(42)
    assert "llama-3.3-70b-versatile" in told


async def test_a_paired_owner_is_told_too(configure, telegram):
    config = configure(bot={"allowed_users": []})
    with pytest.raises(VoicegwError, match="no owner"):
        await doctor.tell_owner(config, [])
    database = Database(config)
    await database.write(access.add_user, 77, "Asha", is_owner=True)
    database.close()
    await doctor.tell_owner(config, [])
    assert len(telegram.texts(77)) == 1


async def test_a_hung_summary_model_fails_at_its_timeout(configure, groq):
    groq.replies[SMALL] = Reply("Late.", delay_s=FOREVER)
    [problem] = await problems(configure(llm={"fallbacks": []}, auxiliary={"compression": {"timeout": 0.2}}))
    assert (problem.area, problem.status) == ("compression", "failed")
    assert "timed out" in problem.detail or "in time" in problem.detail
    assert problem.fix


async def test_any_transcript_passes_but_an_empty_one(configure, groq):
    groq.script_transcription(Heard("Something else entirely."), Heard(""))
    [problem] = await problems(configure())
    assert (problem.subject, problem.status) == ("groq/whisper-large-v3", "failed")


async def test_one_failure_hides_no_other(configure, groq, voice_script, monkeypatch):
    monkeypatch.setenv("TELEGRAM_BOT_TOKEN", f"{TOKEN}x")
    groq.replies[LARGE] = unavailable()
    voice_script.write_text("#!/bin/sh\necho no such voice >&2; exit 3\n")
    with socket.socket() as unlistening:
        unlistening.bind(("127.0.0.1", 0))
        found = await problems(
            configure(database_url=f"postgresql://me:hunter22@127.0.0.1:{unlistening.getsockname()[1]}/x")
        )
    assert [problem.area for problem in found] == ["telegram", "storage", "llm", "tts", "tts"]
    assert all(problem.status == "failed" and problem.fix for problem in found)
    assert "Unauthorized" in found[0].detail
    assert "no such voice" in found[3].detail
    assert "hunter22" not in str(found)


async def test_a_local_fallback_that_is_not_downloaded_is_a_warning(configure, tmp_path):
    [problem] = await problems(configure(stt={"fallbacks": ["local"]}))
    assert (problem.status, problem.is_fallback) == ("warning", True)
    assert "--download" in problem.fix
    assert not list((tmp_path / "cache").rglob("*whisper*"))


async def test_privacy_mode_is_a_warning_only_with_groups(configure, telegram):
    assert len(await doctor.check_telegram(configure())) == 1
    [_, warning] = await doctor.check_telegram(config := configure(bot={"allowed_groups": [-100]}))
    assert (warning.status, "privacy mode" in warning.detail) == ("warning", True)
    telegram.me["can_read_all_group_messages"] = True
    assert len(await doctor.check_telegram(config)) == 1


async def test_a_webhook_in_the_way_is_named_and_left_alone(configure, telegram):
    telegram.webhook = {"url": "https://example.org/hook"}
    [_, warning] = await doctor.check_telegram(configure())
    assert "webhook" in warning.detail
    assert telegram.webhook


async def test_an_owner_who_would_miss_messages_is_a_warning(configure, telegram):
    telegram.refuse("getChat", 400, "Bad Request: chat not found")
    [_, warning] = await doctor.check_telegram(configure())
    assert "press Start" in warning.fix
    telegram.chat["has_restricted_voice_and_video_messages"] = True
    [_, warning] = await doctor.check_telegram(configure())
    assert "refuse voice messages" in warning.detail


async def test_an_unexpected_error_is_a_failure_that_quotes_nothing():
    async def broken():
        raise KeyError("private words")

    finding = await attempt("llm", "model", broken, "Look.")
    assert (finding.status, finding.detail) == ("failed", "unexpected KeyError")


async def test_an_ignored_pronunciation_is_a_warning(configure, tmp_path):
    (tmp_path / "mine.txt").write_text("bus = വണ്ടി\nnonsense\n")
    [problem] = await problems(configure(pronunciations="mine.txt"))
    assert (problem.area, problem.status) == ("route", "warning")
    assert problem.detail.startswith("line 2:") and "mine.txt" in problem.fix
