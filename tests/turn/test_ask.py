import asyncio
import json
import subprocess
import sys

import pytest

from tests.gateway import FIXTURES
from tests.standins.groq import KEY, GroqStandIn
from voicegw.timings.stopwatch import STAGES


@pytest.mark.models
@pytest.mark.timeout(1200)  # the first run downloads the models
def test_with_real_local_models_whisper_hears_the_spoken_reply_back(voicegw, tmp_path):
    done = voicegw("ask", FIXTURES / "question.ogg", "--json")
    assert done.returncode == 0, done.stderr
    answer = json.loads(done.stdout)
    assert "capital of France" in answer["transcript"] and "Paris" in answer["reply"] and "demo" in done.stderr
    assert "Paris" in json.loads(voicegw("transcribe", tmp_path / answer["out"], "--json").stdout)["text"]


async def test_typed_text_is_answered_aloud_and_remembered(voicegw, make_config, tmp_path):
    voice = {"provider": "test", "providers": {"test": {"type": "command", "command": f"cat {FIXTURES}/question.ogg"}}}
    async with GroqStandIn() as groq:
        make_config(**groq.config, tts=voice, system_prompt="Be a parrot.")
        groq.reply = "ente peru JARVIS"
        first = await asyncio.to_thread(voicegw, "ask", "Who are you? " * 40, "--out", "a.ogg", "--json")
        second = await asyncio.to_thread(voicegw, "ask", "Again?")
    answer = json.loads(first.stdout)
    assert (answer["reply"], answer["route"], tuple(answer["stages_ms"])) == ("ente peru JARVIS", "manglish", STAGES)
    assert (tmp_path / "a.ogg").read_bytes().startswith(b"OggS")
    assert "Reply:  ente peru JARVIS" in second.stdout and not second.stderr
    assert "Who are you?" in groq.chats[-1].prompt and "Be a parrot." in groq.chats[-1].prompt


@pytest.mark.parametrize(
    ("words", "status", "said"),
    [
        (["missing.ogg"], 1, "no file missing.ogg"),
        ([" "], 2, "empty"),
        (["Hi", "--out", "no/such/folder.ogg"], 2, "cannot write"),
        (["config.yaml"], 1, "audio"),
        ([FIXTURES / "silence.ogg"], 1, "speech"),
    ],
)
async def test_bad_input_gets_one_line_and_no_model_call(voicegw, make_config, words, status, said):
    async with GroqStandIn() as groq:
        make_config(**groq.config, tts={"provider": "espeak"})
        done = await asyncio.to_thread(voicegw, "ask", *words)
    assert (done.returncode, len(done.stderr.splitlines()), groq.chats) == (status, 1, [])
    assert said in done.stderr


def test_secrets_and_foreign_error_text_stay_out_of_the_log():
    program = f"""
import logging, sys
from voicegw import logs
logs.configure()
logs.hide([sys.argv[1]])
for error in (OSError("GET /bot" + sys.argv[1]), ValueError(sys.argv[2])):
    try:
        raise error
    except Exception:
        logging.getLogger("library").exception("with %s at postgresql://me:%s@db", "{KEY}", "hunter2")
"""
    log = subprocess.run(
        [sys.executable, "-c", program, "odd-secret", "my diary"], capture_output=True, text=True
    ).stderr
    assert [json.loads(line)["exception"].splitlines()[-1] for line in log.splitlines()] == [
        "OSError: GET /bot[secret]",
        "ValueError",
    ]
    assert KEY not in log and "hunter2" not in log
