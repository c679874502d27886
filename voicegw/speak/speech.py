"""One reply on its way to voice notes: clips are joined and encoded as they arrive."""

import asyncio
import time
from collections.abc import AsyncIterator
from dataclasses import replace

from voicegw.audio.clips import Clip, pause
from voicegw.audio.opus import MAX_NOTE_S, OpusEncoder
from voicegw.exchange import ChatSettings, Piece, VoiceNote
from voicegw.speak import phrases
from voicegw.speak.calls import Call, Calls
from voicegw.speak.provider import MAX_CALL_CHARS

_WORTH_AN_OPENING_S = 1.0  # the rest of the reply must be predicted to take longer than this
_SHORTEST_OPENING_S = 0.8  # a lone "Sure." is not worth a note
_SENTENCE_PAUSE_S, _CLAUSE_PAUSE_S = 0.25, 0.08
_SENTENCE_ENDS = (".", "!", "?", "…", ":", "।", "۔", "؟", "。")


class Speech:
    """`add` pieces, `finish`, and read `notes` meanwhile or afterwards. Always `aclose` it."""

    def __init__(self, calls: Calls, settings: ChatSettings, max_chars: int, *, single_note: bool) -> None:
        self.encode_wait_ms = 0.0  # from the last clip's arrival to the last note
        self._calls, self._speed, self._is_single_note = calls, settings.speed or 1, single_note
        self._chars_left = max_chars
        self._pieces = 0
        self._versions: dict[str, None] = {}
        self._notes: asyncio.Queue[VoiceNote | None] = asyncio.Queue()
        self._assembly = asyncio.create_task(self._assemble())
        self._assembly.add_done_callback(lambda _: self._notes.put_nowait(None))

    @property
    def version(self) -> str:
        """The scripts that spoke, such as "edge@3fa9c1d2"."""
        return "+".join(self._versions)

    def add(self, piece: Piece) -> None:
        self._pieces += 1
        if self._calls.is_written:
            return
        parts = phrases.split(piece.text, MAX_CALL_CHARS)
        for index, text in enumerate(parts, 1):
            if self._chars_left <= 0:
                self._calls.add(phrases.in_language(phrases.REST_IS_IN_THE_TEXT, piece.language), self._pieces - 1)
                self._calls.finish()
                return
            self._chars_left -= len(text)
            part = piece if len(parts) == 1 else replace(piece, text=text, source=text)
            self._calls.add(part, self._pieces - (index < len(parts)))

    def finish(self) -> None:
        self._calls.finish()

    async def notes(self) -> AsyncIterator[VoiceNote]:
        """Raises SpeechError if no voice can speak."""
        while note := await self._notes.get():
            yield note
        if not self._assembly.cancelled():
            self._assembly.result()

    async def aclose(self) -> None:
        self._assembly.cancel()
        await asyncio.gather(self._assembly, self._calls.aclose(), return_exceptions=True)

    async def _assemble(self) -> None:
        encoder: OpusEncoder | None = None
        previous: Call | None = None
        may_send_opening = not self._is_single_note
        async for call in self._calls.in_order():
            spoken = await call.result
            if spoken.is_apology and previous and previous.result.result().is_apology:
                continue
            self._versions[spoken.version] = None
            clip = spoken.clip
            if encoder and previous:
                if self._is_single_note or encoder.duration_s + clip.duration_seconds < MAX_NOTE_S:
                    clip = self._pause_after(previous.piece) + clip
                else:
                    await self._emit(encoder, previous.pieces_spoken)
                    encoder, may_send_opening = None, False
            encoder, previous = await asyncio.to_thread(_append, encoder, clip), call
            if may_send_opening and self._is_opening(call, encoder):
                await self._emit(encoder, call.pieces_spoken)
                encoder, may_send_opening = None, False
        if encoder:
            await self._emit(encoder, self._pieces)
            self.encode_wait_ms = 1000 * (time.monotonic() - spoken.arrived_at)

    def _is_opening(self, call: Call, encoder: OpusEncoder) -> bool:
        return (
            encoder.duration_s >= _SHORTEST_OPENING_S
            and self._calls.has_more_after(call)
            and self._calls.seconds_until_done() > _WORTH_AN_OPENING_S
        )

    def _pause_after(self, piece: Piece) -> Clip:
        ends_sentence = piece.text.rstrip("\"'”’) ").endswith(_SENTENCE_ENDS)
        return pause((_SENTENCE_PAUSE_S if ends_sentence else _CLAUSE_PAUSE_S) / self._speed)

    async def _emit(self, encoder: OpusEncoder, pieces_spoken: int) -> None:
        self._notes.put_nowait(VoiceNote(await asyncio.to_thread(encoder.finish), encoder.duration_s, pieces_spoken))


def _append(encoder: OpusEncoder | None, clip: Clip) -> OpusEncoder:
    encoder = encoder or OpusEncoder()
    encoder.add(clip)
    return encoder
