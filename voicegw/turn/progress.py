"""How far one reply has come. It hands the model's text on, and records the timings when the turn ends."""

import asyncio
import re
from typing import Self

from voicegw.errors import SpeechError
from voicegw.exchange import Transcript
from voicegw.providers.chat.interface import Usage
from voicegw.think import Answer, Question
from voicegw.timings import Timings
from voicegw.timings.stopwatch import ReplyTimings, Stopwatch
from voicegw.turn.channel import Channel
from voicegw.turn.voicing import Voicing


class Progress:
    def __init__(
        self, question: Question, channel: Channel, stopwatch: Stopwatch, voicing: Voicing | None, timings: Timings
    ) -> None:
        self._question, self._channel, self._timings = question, channel, timings
        self.stopwatch, self.voicing = stopwatch, voicing
        self.transcript: Transcript | None = None
        self.answer: Answer | None = None
        self.speech_error: SpeechError | None = None
        self._written = ""
        self._text_sent_ms: float | None = None

    def heard(self, transcript: Transcript) -> None:
        self.transcript = transcript
        self._channel.heard(transcript)

    def text(self, delta: str) -> None:
        self._written += delta
        self._channel.writing(self._written)
        if self.voicing:
            self.voicing.feed(delta)

    def restart(self) -> None:
        if self._written and self.voicing:
            self.voicing.restart()
        self._written = ""

    def text_sent(self) -> None:
        self._text_sent_ms = self.stopwatch.elapsed_ms()

    async def voice_sent(self) -> None:
        """A failed voice does not fail the turn, since the text has arrived."""
        try:
            if self.voicing:
                await self.voicing.delivered()
        except SpeechError as error:
            self.speech_error = error

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        self.record = self._summarise(_outcome(error or self.speech_error))
        self._timings.record(self.record)
        if self.voicing:
            await self.voicing.aclose()

    def _summarise(self, outcome: str) -> ReplyTimings:
        stages_ms, voicing = self.stopwatch.stages_ms(), self.voicing
        usage = self.answer.usage if self.answer else Usage()
        return ReplyTimings(
            chat=self._question.chat,
            received_at=self._question.time,
            outcome=outcome,
            total_ms=round(sum(stages_ms.values()), 1),
            stages_ms=stages_ms,
            first_text_ms=self._text_sent_ms,
            first_voice_ms=voicing.first_voice_ms if voicing else None,
            route=voicing.planner.route if voicing and self.answer else None,
            stt_provider=self.transcript.provider if self.transcript else None,
            model=self.answer.model if self.answer else None,
            tts_version=voicing.speech.version or None if voicing else None,
            prompt_tokens=usage.prompt_tokens,
            cached_tokens=usage.cached_tokens,
            completion_tokens=usage.completion_tokens,
        )


def _outcome(error: BaseException | None) -> str:
    """A failure is named after its type, such as no_speech_error."""
    if error is None:
        return "ok"
    if isinstance(error, asyncio.CancelledError):
        return "stopped"
    return re.sub(r"(?<!^)(?=[A-Z])", "_", type(error).__name__).lower()
