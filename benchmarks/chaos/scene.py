"""A bot among its stand-ins, with users who ask numbered questions and services that can be made to fail."""

import asyncio
import io
import sys
import time
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import av

from benchmarks.chaos.ledger import FIRST_CHAT, TONES, Ledger, Message, newest_question
from tests.gateway import NOTE, OWNER, Gateway, until
from tests.standins.sound import tone_file, tones_in

_START_WITHIN_S = 180
# Given a folder, it first takes one fault from there. The spare voice is given none.
_VOICE = """#!/bin/sh
for fault in ${2:+"$2"/*}; do
    rm "$fault" 2>/dev/null || continue
    case $fault in
        *.crash) exit 1 ;;
        *.noise) echo "not audio"; exit 0 ;;
        *.hang) exec sleep 600 ;;
    esac
done
read -r word _ < "$1"
exec cat "$(dirname "$0")/$word.wav"
"""


class Scene:
    def __init__(self, gateway: Any, chats: int, database_url: str | None) -> None:
        self.gateway, self.ledger = gateway, Ledger()
        self.chats = list(range(FIRST_CHAT, FIRST_CHAT + chats))
        self.faults: dict[tuple[str, Message], Any] = {}  # what "stt" or "llm" does at its first try of a message
        self.voice_faults: Path = gateway.folder / "voice-faults"
        self._numbers: Counter[int] = Counter()
        self._notes: dict[bytes, Message] = {}
        self._calls_read = 0
        gateway.groq.reply, gateway.groq.heard = self._reply, self._hear
        self._keys = {"database_url": database_url, "tts": self._make_voices()}
        self.configure()

    def configure(self, telegram: dict[str, Any] | None = None, **keys: Any) -> None:
        people = {"allowed_users": self.chats, "owner": OWNER}
        self.gateway.configure(**self._keys | keys, telegram=people | (telegram or {}))

    async def launch(self, module: str = "voicegw") -> asyncio.subprocess.Process:
        """Returns once the process has reached Telegram."""
        gateway, known = self.gateway, len(self.gateway.telegram.calls("getMe"))
        with (gateway.folder / "log").open("ab") as log:
            command = (sys.executable, "-m", module, "serve", "--config", gateway.config)
            process = await asyncio.create_subprocess_exec(*command, env=gateway.env, stdout=log, stderr=log)
        gateway.processes.append(process)
        await until(lambda: process.returncode or len(gateway.telegram.calls("getMe")) > known, _START_WITHIN_S)
        if process.returncode:
            raise RuntimeError(f"serve did not start:\n{gateway.log[-2000:]}")
        return process

    def ask(self, chat: int, *, is_spoken: bool) -> Message:
        self._numbers[chat] += 1
        message = Message(self._numbers[chat], chat)
        self.ledger.asked.add(message)
        if is_spoken:
            self.ledger.spoken.add(message)
            self._notes[note := _labelled_note(message.question)] = message
            self.gateway.telegram.send_voice(chat, note)
        else:
            self.gateway.telegram.send_text(chat, message.question)
        return message

    def unfinished(self) -> int:
        """Brings the ledger up to date. The owner's chat gets only alerts, and is left out."""
        calls = self.gateway.telegram.log[self._calls_read :]
        self._calls_read += len(calls)
        for call in calls:
            if call.method == "sendMessage" and call.chat != OWNER:
                self.ledger.note_text(call.chat, call.text)
            elif call.method == "sendVoice":
                self.ledger.note_voice(call.chat, tones_in(call.upload))
        return len(self.ledger.lost | self.ledger.voiceless)

    async def settle(self, patience_s: float = 60) -> None:
        """Returns when everything is answered, or nothing more has been for `patience_s`."""
        fewest, progressed_at = sys.maxsize, time.monotonic()
        while (left := self.unfinished()) and time.monotonic() - progressed_at < patience_s:
            if left < fewest:
                fewest, progressed_at = left, time.monotonic()
            await asyncio.sleep(0.1)

    @property
    def poll_conflicts(self) -> int:
        """Polls that Telegram ended because another began. Injected refusals are noted without their fields."""
        return sum(call.method == "getUpdates" and bool(call.fields) for call in self.gateway.telegram.refused)

    def _hear(self, request: Any) -> Any:
        message = self._notes[request.audio]
        return self.faults.pop(("stt", message), message.question)

    def _reply(self, request: Any) -> Any:
        if not request.body.get("tools"):
            return "Numbered questions were asked and answered."  # a summary, or a probe
        message = newest_question(request.prompt)
        return self.faults.pop(("llm", message), message.answer)

    def _make_voices(self) -> dict[str, Any]:
        self.voice_faults.mkdir()
        for word, hertz in TONES.items():
            (self.gateway.folder / f"{word}.wav").write_bytes(tone_file(2, hertz))
        self.gateway.script.write_text(_VOICE)
        spare = f"{self.gateway.script} {{input_path}}"
        voices = {"test": {"command": f"{spare} {self.voice_faults}", "timeout": 5}, "spare": {"command": spare}}
        return {"fallbacks": ["spare"], "providers": voices}


@asynccontextmanager
async def open_scene(folder: Path, chats: int, database_url: str | None) -> AsyncIterator[Scene]:
    async with Gateway(folder) as gateway:
        yield Scene(gateway, chats, database_url)


def _labelled_note(label: str) -> bytes:
    """The same speech in different bytes, by which the transcriber's stand-in knows whose it is."""
    file = io.BytesIO()
    with av.open(io.BytesIO(NOTE), "r") as source, av.open(file, "w", format="ogg") as sink:
        stream = sink.add_stream_from_template(source.streams.audio[0])
        stream.metadata["title"] = label
        for packet in source.demux():
            if packet.size:
                packet.stream = stream
                sink.mux(packet)
    return file.getvalue()
