import asyncio
import os
import sys
from dataclasses import dataclass

import pytest
from aiohttp import web
from typer.testing import CliRunner

from tests.standins.groq import GroqStandIn
from tests.standins.sound import tone_file
from tests.standins.telegram import TelegramStandIn
from voicegw.cli import app


@pytest.fixture(autouse=True)
def nothing_downloaded(monkeypatch, tmp_path):
    monkeypatch.setenv("CACHE_DIRECTORY", str(tmp_path / "cache"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")


@pytest.fixture
async def groq():
    async with GroqStandIn() as standin:
        yield standin


@pytest.fixture
async def telegram():
    async with TelegramStandIn() as standin:
        standin.chat = {"id": 42, "type": "private"}
        standin.fault = lambda method: (
            web.json_response({"ok": True, "result": standin.chat}) if method == "getChat" else None
        )
        yield standin


@pytest.fixture
def voice_script(tmp_path):
    (tone := tmp_path / "tone.wav").write_bytes(tone_file(1))
    (script := tmp_path / "speak.sh").write_text(f'#!/bin/sh\ncp {tone} "$2"\n')
    script.chmod(0o755)
    return script


@dataclass
class Done:
    status: int
    out: str
    err: str


@pytest.fixture
def command(tmp_path):
    """Runs the real command while the stand-ins go on serving."""

    async def run(*words, stdin=""):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), asyncio.subprocess.PIPE)
        words = [sys.executable, "-m", "voicegw", *map(str, words)]
        # In a session of its own it has no terminal, so hidden prompts read standard input too.
        process = await asyncio.create_subprocess_exec(
            *words, cwd=tmp_path, env=dict(os.environ), start_new_session=True, **pipes
        )
        out, err = await process.communicate(stdin.encode())
        return Done(process.returncode, out.decode(), err.decode())

    return run


@pytest.fixture
def init(monkeypatch):
    """Runs `init` with no terminal, in this process, and returns what it printed. Its errors are raised."""
    monkeypatch.setattr("voicegw.logs.configure", lambda _: None)  # it would outlive the test

    async def run(*words):
        result = await asyncio.to_thread(CliRunner().invoke, app, ["init", *map(str, words)], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.output

    return run
