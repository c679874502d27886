"""A real `voicegw serve` process, with the stand-ins around it.

async with Gateway(folder) as bot:
    await bot.start(llm={"timeout": 1})
    bot.telegram.send_voice(OWNER, NOTE)
    await until(lambda: bot.telegram.calls("sendVoice"))
"""

import asyncio
import json
import os
import sys
import time
from contextlib import AsyncExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path

import yaml

from tests.standins.groq import KEY, GroqStandIn
from tests.standins.telegram import TOKEN, TelegramStandIn

OWNER, FRIEND, STRANGER, GROUP = 42, 43, 99, -1005
FIXTURES = Path(__file__).parent.parent / "audio_fixtures"
NOTE = (FIXTURES / "question.ogg").read_bytes()
TOMORROW = (datetime.now(UTC) + timedelta(days=1)).isoformat(timespec="minutes")


async def until(seen, within_s=40):
    """Returns what `seen` gives, once that is true."""
    deadline = time.monotonic() + within_s
    while not (found := seen()):
        assert time.monotonic() < deadline, "it never happened"
        await asyncio.sleep(0.01)
    return found


def _merged(base, changes):
    both = {key: _merged(base[key], value) for key, value in changes.items() if isinstance(base.get(key), dict)}
    return base | changes | both


class Gateway:
    def __init__(self, folder):
        self.folder, self.data_dir = folder, folder / "data"
        self.config, self.script = folder / "config.yaml", folder / "voice.sh"
        self.telegram, self.groq = TelegramStandIn(), GroqStandIn()
        self.env = {"PATH": os.environ["PATH"], "HOME": str(folder), "TELEGRAM_BOT_TOKEN": TOKEN, "GROQ_API_KEY": KEY}
        self.processes = []
        self._stack = AsyncExitStack()

    async def __aenter__(self):
        await self._stack.enter_async_context(self.telegram)
        await self._stack.enter_async_context(self.groq)
        self.write_script()
        self.configure()
        return self

    async def __aexit__(self, *_):
        for process in self.processes:
            if process.returncode is None:
                process.kill()
            await process.wait()
        await self._stack.aclose()

    def write_script(self, first=""):
        """The voice notes each text down and answers with a recording. `first` is a shell line that runs before."""
        draft = self.script.with_suffix(".new")
        note_down = f"printf '%s\\n' \"$(cat \"$1\")\" >> '{self.folder}/spoken'"
        draft.write_text(f"#!/bin/sh\n{first}\n{note_down}\nexec cat '{FIXTURES}/question.ogg'\n")
        draft.chmod(0o755)
        draft.replace(self.script)

    def configure(self, **changes):
        voice = {"type": "command", "command": f"{self.script} {{input_path}} {{voice}}"}
        base = self.groq.config | {
            "data_dir": str(self.data_dir),
            "timezone": "Asia/Kolkata",
            "telegram": {"api_url": self.telegram.url, "allowed_users": [OWNER, FRIEND], "allowed_groups": [GROUP]},
            "tts": {"provider": "test", "providers": {"test": voice}},
        }
        self.config.write_text(yaml.safe_dump(_merged(base, changes), allow_unicode=True))

    async def launch(self):
        with (self.folder / "log").open("ab") as log:
            command = (sys.executable, "-m", "voicegw", "serve", "--config", self.config)
            self.process = await asyncio.create_subprocess_exec(*command, env=self.env, stdout=log, stderr=log)
        self.processes.append(self.process)
        return self.process

    async def start(self, **changes):
        """Returns when the process serves. With no changes, the config stays as it is."""
        if changes:
            self.configure(**changes)
        started = len(self.logged("serving")) if self.processes else 0
        process = await self.launch()
        await until(lambda: len(self.logged("serving")) > started or process.returncode is not None, 90)
        assert process.returncode is None, self.log
        return process

    async def kill(self):
        self.process.kill()
        await self.process.wait()

    async def stop(self):
        self.process.terminate()
        return await self.process.wait()

    async def chat(self, text, chat=OWNER, user=None, **content):
        """Types a message, and returns the next one that the bot sends there."""
        return await self.answer_to(lambda: self.telegram.send_text(chat, text, user, **content), chat)

    async def press(self, call, label, user=None):
        return await self.answer_to(lambda: self.telegram.press(call, label, user), call.chat)

    async def answer_to(self, act, chat=OWNER):
        log, known = self.telegram.log, len(self.telegram.log)
        act()
        shown = ("sendMessage", "editMessageText", "sendDocument")
        return (await until(lambda: [call for call in log[known:] if call.method in shown and call.chat == chat]))[0]

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def logged(self, event):
        lines = (json.loads(line) for line in self.log.splitlines() if line.startswith("{") and line.endswith("}"))
        return [line for line in lines if line["event"] == event]

    @property
    def spoken(self):
        path = self.folder / "spoken"
        return path.read_text().splitlines() if path.exists() else []
