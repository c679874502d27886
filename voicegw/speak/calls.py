"""Hands one reply's pieces to the voices, several at a time, and gives back the calls in order."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator
from dataclasses import dataclass, field, replace

import structlog

from voicegw.errors import SpeechError
from voicegw.exchange import ChatSettings, Piece
from voicegw.speak import phrases
from voicegw.speak.chain import Chain
from voicegw.speak.forecast import Habits, seconds_until_done
from voicegw.speak.provider import Provider, Spare, Spoken

_FIRST_CALL_CHARS = 200  # keeps the opening early
_PREPARE_GAP_S = 0.015  # starting a process blocks the loop, so the turn's own requests go first

log = structlog.get_logger()


@dataclass(frozen=True)
class Call:
    piece: Piece  # one, or several joined
    pieces_spoken: int  # how many of the reply's pieces this call and the earlier ones cover
    result: asyncio.Task[Spoken]
    started_at: float = field(default_factory=time.monotonic)


class Calls:
    def __init__(self, chain: Chain, habits: Habits, settings: ChatSettings) -> None:
        self._chain, self._habits, self._settings = chain, habits, settings
        self._waiting: deque[tuple[Piece, int]] = deque()  # each with its number in the reply
        self._started: list[Call] = []
        self._unread: asyncio.Queue[Call | None] = asyncio.Queue()
        self._spares: list[Spare] = []
        self._pieces = 0
        self._first_piece_at = 0.0
        self._writing_s: float | None = None  # from the first piece to the last, once that has come
        self._is_closed = False
        likely = habits.likely_calls(settings.language)
        for number, language in enumerate(likely[: max(2, chain.first(likely[0], settings).concurrency)], 1):
            asyncio.get_running_loop().call_later(number * _PREPARE_GAP_S, self._prepare_first, language)

    @property
    def is_written(self) -> bool:
        return self._writing_s is not None

    def add(self, piece: Piece, number: int) -> None:
        self._first_piece_at = self._first_piece_at or time.monotonic()
        self._pieces += 1
        self._waiting.append((piece, number))
        asyncio.get_running_loop().call_soon(self._dispatch)  # pieces that come together may share a call

    def finish(self) -> None:
        if not self.is_written:
            self._writing_s = time.monotonic() - self._first_piece_at
            asyncio.get_running_loop().call_soon(self._dispatch)

    async def in_order(self) -> AsyncIterator[Call]:
        while call := await self._unread.get():
            yield call

    def has_more_after(self, call: Call) -> bool:
        return not self.is_written or bool(self._waiting) or call is not self._started[-1]

    def seconds_until_done(self) -> float:
        now, latest = time.monotonic(), self._started[-1].piece
        # A call that is overdue is expected to stay so for as long again.
        running = [abs(call.started_at + self._seconds_for(call.piece) - now) for call in self._running()]
        waiting = [self._seconds_for(piece) for piece, _ in self._waiting]
        # A model that is still writing is expected to go on for as long as it has so far.
        writing_s = max(now - self._first_piece_at, self._habits.sentence_gap_s or 0)
        last_piece = None if self.is_written else (writing_s, self._seconds_for(latest))
        return seconds_until_done(running, waiting, self._provider_for(latest).concurrency, last_piece)

    async def aclose(self) -> None:
        if not self._is_closed and self._writing_s is not None:
            self._habits.learn([call.piece.language for call in self._started], self._pieces, self._writing_s)
        self._is_closed = True
        unused = [spare.provider.release(spare).aclose() for spare in self._spares]
        self._spares.clear()
        for call in self._started:
            call.result.cancel()
        await asyncio.gather(*unused, *(call.result for call in self._started), return_exceptions=True)

    def _dispatch(self, _ended: object = None) -> None:
        if self._is_closed:
            return
        while (
            self._waiting and len(self._running()) < (provider := self._provider_for(self._waiting[0][0])).concurrency
        ):
            piece, number = self._take(provider)
            call = Call(piece, number, asyncio.create_task(self._speak(piece)))
            call.result.add_done_callback(self._dispatch)
            self._started.append(call)
            self._unread.put_nowait(call)
            asyncio.get_running_loop().call_soon(self._prepare_next)  # once the call has taken its own spare
        if self.is_written and not self._waiting:
            self._unread.put_nowait(None)

    def _take(self, provider: Provider) -> tuple[Piece, int]:
        """The next piece. A provider that runs one call at a time gets all that wait, and so starts up only once."""
        taken = [self._waiting.popleft()]
        room = provider.max_chars if self._started else min(provider.max_chars, _FIRST_CALL_CHARS)
        room -= len(taken[0][0].text)
        while provider.concurrency == 1 and self._waiting and self._waiting[0][0].language == taken[0][0].language:
            if (room := room - len(self._waiting[0][0].text) - 1) < 0:
                break
            taken.append(self._waiting.popleft())
        return phrases.join([piece for piece, _ in taken]), taken[-1][1]

    def _prepare_first(self, language: str) -> None:
        if not (self._is_closed or self._pieces or self.is_written):
            self._start_ahead(language)

    def _prepare_next(self) -> None:
        language = (self._waiting[0][0] if self._waiting else self._started[-1].piece).language
        is_needed = not self._is_closed and (self._waiting or not self.is_written)
        if is_needed and all(spare.language != language for spare in self._spares):
            self._start_ahead(language)

    def _start_ahead(self, language: str) -> None:
        if spare := self._chain.first(language, self._settings).start_ahead(language, self._settings):
            self._spares.append(spare)

    async def _speak(self, piece: Piece) -> Spoken:
        try:
            return await self._chain.speak(piece, self._settings, self._spares)
        except SpeechError as error:
            log.warning("tts_piece_unspoken", cause=str(error))
            if self.is_written and self._pieces == 1:
                raise
            try:
                notice = phrases.in_language(phrases.PART_IS_IN_THE_TEXT, piece.language)
                return replace(await self._chain.speak(notice, self._settings, self._spares), is_apology=True)
            except SpeechError:
                raise error from None

    def _running(self) -> list[Call]:
        return [call for call in self._started if not call.result.done()]

    def _provider_for(self, piece: Piece) -> Provider:
        return self._chain.first(piece.language, self._settings)

    def _seconds_for(self, piece: Piece) -> float:
        return self._provider_for(piece).speed.seconds_for(len(piece.text))
