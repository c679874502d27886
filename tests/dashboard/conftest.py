import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
from playwright.async_api import async_playwright, expect

from tests.standins.groq import GroqStandIn
from voicegw.app import open_assistant
from voicegw.dashboard import open_dashboard

ESPEAK = Path(__file__).parents[2] / "scripts" / "tts" / "espeak_voice.py"
CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--use-fake-device-for-media-stream",
]

expect.set_options(timeout=30_000)


@pytest.fixture
async def groq():
    async with GroqStandIn() as standin:
        yield standin


@pytest.fixture
def config(make_config, groq):
    return make_config(**groq.config, tts={"provider": "espeak"})


@pytest.fixture
async def link(database, config):
    async with open_dashboard(database, partial(open_assistant, config), port=0) as opened:
        yield opened


@pytest.fixture
def microphone(tmp_path):
    """A spoken question, as the WAV file that Chromium plays into its fake microphone."""
    path = tmp_path / "microphone.wav"
    question = b"What is the capital of Kerala, and how far is it from Kozhikode?"
    path.write_bytes(subprocess.check_output([sys.executable, ESPEAK, "en", "1"], input=question))
    return path


@pytest.fixture
async def page(link, microphone):
    """Fails the test if the page throws, breaks its content security policy or asks another host for anything."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("the dashboard's browser tests need chromium on PATH")
    origin, faults = link.partition("/#")[0], []
    async with async_playwright() as playwright:
        flags = [*CHROMIUM_FLAGS, f"--use-file-for-fake-audio-capture={microphone}"]
        browser = await playwright.chromium.launch(executable_path=chromium, args=flags)
        opened = await browser.new_page(viewport={"width": 1280, "height": 900})
        opened.on("pageerror", lambda error: faults.append(error))
        opened.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        opened.on("request", lambda request: origin in request.url or faults.append(request.url))
        yield opened
        await browser.close()
    # The browser's own audio controls are drawn from data: addresses.
    assert [fault for fault in faults if not str(fault).startswith("data:")] == []
