import asyncio
from contextlib import AsyncExitStack, aclosing

import pytest

from tests.standins.sound import tone_file
from voicegw.exchange import ChatSettings, Piece
from voicegw.health import Health
from voicegw.speak import Speaker
from voicegw.speak.script_files import write_atomically


class Studio:
    """A Speaker whose script answers a text holding the number N with one second of N hundred hertz."""

    def __init__(self, folder, make_config, stack):
        self.folder, self.script = folder, folder / "speak.sh"
        self._make_config, self._stack = make_config, stack
        self.conditions = []
        for number in range(2, 21):
            (folder / f"{number}.wav").write_bytes(tone_file(1, 100 * number))
        self.write_script()

    def write_script(self, first="", *, path=None, tone=None):
        """`first` is a shell line that runs once the text is in $text."""
        choice = tone or "${number:-2}"
        lines = ["#!/bin/sh", "text=$(cat $1)", 'printf "%s\\n" "$text" >> texts', first]
        lines += ['number=$(printf %s "$text" | tr -cd "0-9 " | awk "{print \\$1}")', f"exec cat {choice}.wav"]
        write_atomically(path or self.script, "\n".join(lines).encode())

    def start(self, tts=None, **options):
        mine = {"type": "command", "command": "./speak.sh {input_path}"} | options
        self.config = self._make_config(tts={"provider": "mine", "providers": {"mine": mine}} | (tts or {}))
        health = Health()
        health.subscribe(self.conditions.append)
        self.speaker = Speaker(self.config, health)
        self._stack.push_async_callback(self.speaker.aclose)

    def begin(self, *, single_note=False, **settings):
        speech = self.speaker.begin(ChatSettings(**settings), single_note=single_note)
        self._stack.push_async_callback(speech.aclose)
        return speech

    async def say(self, *pieces, single_note=True, **settings):
        async with aclosing(self.begin(single_note=single_note, **settings)) as speech:
            return await self.finish(speech, *pieces)

    async def finish(self, speech, *pieces):
        for piece in pieces:
            speech.add(piece if isinstance(piece, Piece) else self.piece(piece))
        speech.finish()
        notes = [note async for note in speech.notes()]
        self.version = speech.version
        return notes

    def lines(self, name="texts"):
        return (self.folder / name).read_text().splitlines() if (self.folder / name).exists() else []

    @staticmethod
    def piece(text, language="en", source=None):
        return Piece(text, language, {"en": "english", "ml": "malayalam"}.get(language, "other"), source or text)

    @staticmethod
    async def until(is_so):
        async with asyncio.timeout(30):
            while not is_so():
                await asyncio.sleep(0.01)


@pytest.fixture
async def studio(request, tmp_path, make_config, monkeypatch):
    if not request.node.get_closest_marker("models"):
        monkeypatch.setenv("CACHE_DIRECTORY", str(tmp_path / "cache"))  # no Piper voice, whatever the host has
    tasks_before = asyncio.all_tasks()
    async with AsyncExitStack() as stack:
        yield Studio(tmp_path, make_config, stack)
    assert not asyncio.all_tasks() - tasks_before - {asyncio.current_task()}
