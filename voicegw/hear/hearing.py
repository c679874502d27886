"""One note's way to a transcript: detect the language, hand each piece to that language's engine, check the words."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from itertools import chain

from voicegw.errors import GarbledSpeechError, MalayalamUnsupportedError, NoSpeechError, ProviderError, VoicegwError
from voicegw.exchange import Transcript
from voicegw.hear import quality
from voicegw.hear.attempts import Attempts
from voicegw.hear.engines.base import Engine, Heard
from voicegw.hear.languages import Spoken
from voicegw.hear.lineup import Lineup
from voicegw.hear.recording import Recording
from voicegw.hear.speech import FEWEST_SPEECH_FRAMES
from voicegw.providers.failures import ProviderTimeoutError

_SHORTEST_SPLIT_S = 4.0
_LOWEST_LOG_PROBABILITY = -1.3
_CERTAIN_SPEECH_CHANCE = 0.85
_MOST_UNCLEAR_SHARE = 0.4


@dataclass(frozen=True)
class Part:
    text: str
    language: str
    seconds: float
    engine: Engine
    doubtful: bool = False
    error: VoicegwError | None = None  # why it is unclear


class _EngineFailedError(Exception):
    """Moves a note to the next engine. The failure of another language's whole chain must not."""

    def __init__(self, error: ProviderError | MalayalamUnsupportedError) -> None:
        self.error = error


@dataclass(frozen=True)
class Hearing:
    lineup: Lineup
    attempts: Attempts
    spoken: Spoken

    async def transcribe(self, recording: Recording) -> Transcript:
        only, *others = self.spoken.languages
        return _join(await self._hear(recording, None if others else only))

    async def _hear(self, recording: Recording, language: str | None) -> list[Part]:
        """Down the language's chain, until an engine answers."""
        engines, errors = self.attempts.in_order(self.lineup.of(language)), []
        while engines:
            engine, *engines = engines
            try:
                return await self._hear_pieces(engine, recording, language, engine.longest_s(language), bool(engines))
            except _EngineFailedError as failed:
                errors.append(failed.error)
                if isinstance(failed.error, ProviderTimeoutError):  # its other models would hang too
                    engines = [other for other in engines if other.provider != engine.provider]
        # An outage is the better news: the user can try again.
        if outage := next((error for error in errors if isinstance(error, ProviderError)), None):
            raise outage
        return [Part(quality.UNCLEAR, "ml", recording.seconds, engine, doubtful=True, error=errors[0])]

    async def _hear_pieces(
        self, engine: Engine, recording: Recording, language: str | None, longest_s: float, has_fallback: bool
    ) -> list[Part]:
        pieces = await recording.pieces(longest_s)
        return await _each(
            pieces, lambda piece: self._hear_piece(engine, piece, language, has_fallback), engine.pieces_at_once
        )

    async def _hear_piece(self, engine: Engine, piece: Recording, asked: str | None, has_fallback: bool) -> list[Part]:
        try:
            heard = await self.attempts.call(
                engine, lambda: engine.transcribe(piece, asked, self.spoken), has_fallback=has_fallback
            )
        except (ProviderError, MalayalamUnsupportedError) as error:
            raise _EngineFailedError(error) from None
        language = asked or self.spoken.nearest(heard.language, heard.text or "")
        if not asked and not self._may_keep(engine, piece, heard, language):
            return await self._hear(piece, language)
        part = await _check(engine, piece, heard, language)
        if heard.hit_token_cap and not part.error and piece.seconds > _SHORTEST_SPLIT_S:
            return await self._hear_pieces(engine, piece, language, 0.7 * (await piece.sound()).seconds, has_fallback)
        return [part]

    def _may_keep(self, engine: Engine, piece: Recording, heard: Heard, language: str) -> bool:
        """Whether the words that came with detection are the ones that the language's own chain would give."""
        own = self.lineup.of(language)
        return (
            heard.text is not None
            and heard.language in (language, None)
            and (own is self.lineup.default or own[0] is engine)
            and piece.seconds <= engine.longest_s(language)
        )


async def _each(
    pieces: list[Recording], hear: Callable[[Recording], Awaitable[list[Part]]], at_once: int
) -> list[Part]:
    """In the pieces' order. The first failure cancels the rest."""
    slots = asyncio.Semaphore(at_once)

    async def in_turn(piece: Recording) -> list[Part]:
        async with slots:
            return await hear(piece)

    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(in_turn(piece)) for piece in pieces]
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
    return list(chain.from_iterable(task.result() for task in tasks))


async def _check(engine: Engine, piece: Recording, heard: Heard, language: str) -> Part:
    try:
        checked = await asyncio.to_thread(quality.check, heard.text or "", language, piece.seconds)
        if checked.text and heard.mean_log_probability < _LOWEST_LOG_PROBABILITY:
            raise GarbledSpeechError("the transcript is guesswork")
    except GarbledSpeechError as error:
        fix = "If it keeps happening, choose a better model under stt (see docs/hearing.md)."
        garbled = GarbledSpeechError(f"{error} ({engine.name}, {language})", fix=fix)
        return Part(quality.UNCLEAR, language, piece.seconds, engine, doubtful=True, error=garbled)
    text = checked.text
    if (
        quality.is_phantom(text)
        and (await piece.sound()).count_frames_over(_CERTAIN_SPEECH_CHANCE) < FEWEST_SPEECH_FRAMES
    ):
        text = ""
    doubtful = checked.was_mended or (language == "ml" and engine.is_stock_whisper)
    return Part(text, language, piece.seconds, engine, doubtful)


def _join(parts: list[Part]) -> Transcript:
    """A long note survives a few bad pieces, which are marked. One that is largely bad is refused."""
    if not (parts := [part for part in parts if part.text]):
        raise NoSpeechError("no words were heard")
    errors = [part.error for part in parts if part.error]
    if sum(part.seconds for part in parts if part.error) > _MOST_UNCLEAR_SHARE * sum(part.seconds for part in parts):
        raise errors[0]
    clear = [part for part in parts if not part.error]
    language = max(
        dict.fromkeys(part.language for part in clear),
        key=lambda code: sum(part.seconds for part in clear if part.language == code),
    )
    engine = next(part.engine for part in clear if part.language == language)
    text = " ".join(part.text for part in parts)
    return Transcript(text, language, engine.provider, any(part.doubtful for part in parts), engine.model_path)
