"""One turn, in order: hear, think, route, speak, send."""

import time
from contextlib import suppress
from dataclasses import asdict, dataclass, replace

from voicegw.errors import GarbledSpeechError, InputError
from voicegw.exchange import ChatSettings, Json, Transcript
from voicegw.hear import Hearer
from voicegw.route import Router
from voicegw.speak import Speaker
from voicegw.think import Answer, Question, Thinker
from voicegw.timings import Timings
from voicegw.timings.stopwatch import Stopwatch
from voicegw.turn.channel import AudioSource, Channel, Request
from voicegw.turn.journal import Journal
from voicegw.turn.progress import Progress
from voicegw.turn.voicing import Voicing


@dataclass(frozen=True)
class Pipeline:
    hearer: Hearer
    thinker: Thinker
    router: Router
    speaker: Speaker
    timings: Timings

    async def answer(self, request: Request, channel: Channel, journal: Journal) -> Progress:
        """Raises the typed error of the stage that failed. The timings are recorded either way."""
        settings = request.question.settings
        stopwatch = Stopwatch(queued_s=max(time.time() - request.question.time, 0))
        voicing = None
        if request.wants_voice:
            voicing = Voicing(
                self.router, self.speaker, settings, channel, journal, stopwatch, single_note=request.single_note
            )
        async with Progress(request.question, channel, stopwatch, voicing, self.timings) as progress:
            question = await self._hear(request, journal, progress)
            progress.answer = answer = await self._think(request, question, journal, progress)
            if voicing:
                voicing.finish()
            stopwatch.switch("tts" if voicing else "send")
            await self.thinker.keep(question, answer)
            await channel.send_text(answer)
            progress.text_sent()
            await progress.voice_sent()
        return progress

    async def say(self, text: str, settings: ChatSettings, channel: Channel, journal: Journal) -> None:
        """Speaks text that no model wrote, such as a reminder."""
        voicing = Voicing(self.router, self.speaker, settings, channel, journal, Stopwatch(), single_note=True)
        try:
            voicing.feed(text)
            voicing.finish()
            await voicing.delivered()
        finally:
            await voicing.aclose()

    async def _hear(self, request: Request, journal: Journal, progress: Progress) -> Question:
        question = request.question

        async def transcribe(step: str, source: AudioSource) -> Transcript:
            async def work() -> Json:
                progress.stopwatch.switch("download")
                async with source() as audio:
                    progress.stopwatch.switch("stt")
                    return asdict(await self.hearer.hear(audio, language=question.settings.language))

            return Transcript(**await journal.step(step, work))

        if request.audio:
            heard = await transcribe("hear", request.audio)
            progress.heard(heard)
            text = "\n".join(filter(None, [question.text, heard.text]))
            question = replace(question, text=text, doubtful=heard.doubtful)
        if request.quoted_audio:
            with suppress(InputError, GarbledSpeechError):  # the message still deserves its answer
                quoted = await transcribe("hear-quoted", request.quoted_audio)
                question = replace(question, quoted=quoted.text, doubtful=question.doubtful or quoted.doubtful)
        return question

    async def _think(self, request: Request, question: Question, journal: Journal, progress: Progress) -> Answer:
        if request.decision:
            return await self.thinker.settle(question, *request.decision, journal.step, progress, progress.stopwatch)
        return await self.thinker.answer(question, journal.step, progress, progress.stopwatch)
