"""Speaks a reply while it is written: text to pieces, pieces to notes, notes to the channel."""

import asyncio
from collections import deque
from functools import partial

from voicegw.exchange import ChatSettings, Piece, VoiceNote
from voicegw.route import Router
from voicegw.speak import Speaker, Speech
from voicegw.timings.stopwatch import Stopwatch
from voicegw.turn.channel import Channel
from voicegw.turn.journal import SEND, Journal

_NOTE_STEP = f"{SEND}voice:"


class Voicing:
    """Create it before the note is heard, so that the voice's process starts meanwhile."""

    def __init__(
        self,
        router: Router,
        speaker: Speaker,
        settings: ChatSettings,
        channel: Channel,
        journal: Journal,
        stopwatch: Stopwatch,
        *,
        single_note: bool = False,
    ) -> None:
        self._router, self._channel, self._journal, self._stopwatch = router, channel, journal, stopwatch
        self._begin_speech = partial(speaker.begin, settings, single_note=single_note)
        self._attempts: list[tuple[Speech, asyncio.Task[None]]] = []
        self._is_written = False
        self.first_voice_ms: float | None = None
        self._begin()

    def _begin(self) -> None:
        self.planner = self._router.stream()
        self.speech = self._begin_speech()
        self.pieces: list[Piece] = []
        # What the listener heard before a crash or a restarted stream is not said again.
        self._already_heard = deque(text for note in self._journal.results(_NOTE_STEP) for text in note)
        self._sending = asyncio.create_task(self._send_notes(self.speech, self.pieces))
        self._attempts.append((self.speech, self._sending))

    def feed(self, delta: str) -> None:
        with self._stopwatch.during("route"):
            self._add(self.planner.feed(delta))

    def restart(self) -> None:
        self._sending.cancel()
        self._begin()

    def finish(self) -> None:
        with self._stopwatch.during("route"):
            self._add(self.planner.finish())
        self.speech.finish()
        self._is_written = True

    async def delivered(self) -> None:
        """Waits for the last note. Raises SpeechError if no voice could speak."""
        await self._sending

    async def aclose(self) -> None:
        for _, sending in self._attempts:
            sending.cancel()
        await asyncio.gather(*(sending for _, sending in self._attempts), return_exceptions=True)
        await asyncio.gather(*(speech.aclose() for speech, _ in self._attempts))

    def _add(self, pieces: list[Piece]) -> None:
        for piece in pieces:
            if self._already_heard and self._already_heard[0] == piece.text:
                self._already_heard.popleft()
            else:
                self._already_heard.clear()
                self.pieces.append(piece)
                self.speech.add(piece)

    async def _send_notes(self, speech: Speech, pieces: list[Piece]) -> None:
        covered = 0
        async for note in speech.notes():
            is_last = self._is_written and note.pieces_spoken >= len(pieces)
            if is_last:
                self._stopwatch.switch("send")
                self._stopwatch.move("tts", "encode", speech.encode_wait_ms)
            texts = [piece.text for piece in pieces[covered : note.pieces_spoken]]
            number = len(self._journal.results(_NOTE_STEP))
            await self._journal.step(f"{_NOTE_STEP}{number:03}", partial(self._send, note, texts))
            covered = note.pieces_spoken

    async def _send(self, note: VoiceNote, texts: list[str]) -> list[str]:
        await self._channel.send_voice(note)
        self.first_voice_ms = self.first_voice_ms or self._stopwatch.elapsed_ms()
        return texts
