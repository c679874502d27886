"""A whole turn with no Telegram and no inbox, for `ask` and the dashboard."""

import time
import uuid
from contextlib import nullcontext
from dataclasses import dataclass, field

from voicegw.errors import SpeechError
from voicegw.exchange import ChatKey, ChatSettings, Piece, Transcript, VoiceNote
from voicegw.think import Answer, Question
from voicegw.timings.stopwatch import ReplyTimings
from voicegw.turn.channel import Request
from voicegw.turn.journal import Journal
from voicegw.turn.pipeline import Pipeline


@dataclass(frozen=True)
class Asked:
    transcript: Transcript | None  # None for typed text
    reply: str
    confirmations: tuple[str, ...]
    pieces: tuple[Piece, ...]
    note: VoiceNote | None
    speech_error: SpeechError | None  # why there is no note, when a voice was tried
    timings: ReplyTimings


@dataclass
class _Collector:
    notes: list[VoiceNote] = field(default_factory=list)

    def heard(self, transcript: Transcript) -> None:
        return

    def writing(self, text: str) -> None:
        return

    async def send_text(self, answer: Answer) -> None:
        return

    async def send_voice(self, note: VoiceNote) -> None:
        self.notes.append(note)


async def ask(pipeline: Pipeline, chat: ChatKey, message: bytes | str, settings: ChatSettings | None = None) -> Asked:
    """`message` is audio or text. Raises the failed stage's error, except that text outlives a failed voice."""
    typed = message if isinstance(message, str) else ""
    question = Question(chat, uuid.uuid4().hex, typed, time.time(), settings or ChatSettings())
    audio = None if isinstance(message, str) else lambda: nullcontext(message)
    collector = _Collector()
    progress = await pipeline.answer(Request(question, audio, wants_voice=True, single_note=True), collector, Journal())
    assert progress.answer and progress.voicing
    return Asked(
        transcript=progress.transcript,
        reply=progress.answer.text,
        confirmations=progress.answer.confirmations,
        pieces=tuple(progress.voicing.pieces),
        note=collector.notes[0] if collector.notes else None,
        speech_error=progress.speech_error,
        timings=progress.record,
    )
