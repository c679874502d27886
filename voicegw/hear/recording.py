"""A note, or a piece of one, decoded no further than its listener needs."""

import asyncio
import io
import wave
from collections.abc import AsyncIterator, Awaitable, Callable, Generator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from itertools import islice

from voicegw.audio.decode import decode_blocks, open_audio, packets, too_long
from voicegw.errors import AudioTooLongError, NoSpeechError
from voicegw.hear.speech import FEWEST_SPEECH_FRAMES, RATE, SPEECH_CHANCE, Sound, detect, without_dead_air

MAX_AUDIO_BYTES = 200 * 2**20
MAX_AUDIO_S = 3600.0

# Groq's free plan takes 25 MB, and judges a file by its extension.
_MAX_UPLOAD_BYTES = 24_000_000
_LONGEST_WAV_S = 600.0
_EXTENSIONS = {
    ("ogg", "opus"): "ogg",
    ("ogg", "vorbis"): "ogg",
    ("mp3", "mp3"): "mp3",
    ("flac", "flac"): "flac",
    ("wav", "pcm_s16le"): "wav",
    ("mov", "aac"): "m4a",
}
# In these, a packet's duration comes from the sound itself. Other formats merely declare it.
_SELF_TIMED_FORMATS = ("ogg", "mp3", "flac", "wav", "amr")
_BLOCKS_PER_STEP = 25  # about 10 s of audio: between steps, other notes get the thread and a cancel takes effect
_LONG_NOTE_S, _LONG_NOTES_AT_ONCE, _SHORT_NOTES_AT_ONCE = 120, 2, 16


@dataclass(frozen=True)
class AudioFile:
    name: str
    data: bytes


class Recording:
    def __init__(
        self, seconds: float, source: Sound | Callable[[], Awaitable[Sound]], original: AudioFile | None = None
    ):
        self.seconds = seconds
        self._source = source
        self._original = original

    async def sound(self) -> Sound:
        """Decoded, without its dead air."""
        if not isinstance(self._source, Sound):
            self._source = await self._source()
        return self._source

    async def file(self) -> AudioFile:
        """What to upload: the sender's own bytes where services take them."""
        return self._original or await self.wav()

    async def wav(self) -> AudioFile:
        return AudioFile("note.wav", await asyncio.to_thread(_to_wav, await self.sound()))

    async def pieces(self, longest_s: float) -> list["Recording"]:
        longest_s = longest_s if self._original else min(longest_s, _LONGEST_WAV_S)
        if self.seconds <= longest_s:
            return [self]
        parts = await asyncio.to_thread((await self.sound()).cut, longest_s)
        return [Recording(part.seconds, part) for part in parts]


class Recordings:
    """Opens notes, and bounds how many lie decoded in memory. Long ones queue apart, so short ones pass them."""

    def __init__(self) -> None:
        self._long_slots = asyncio.Semaphore(_LONG_NOTES_AT_ONCE)
        self._short_slots = asyncio.Semaphore(_SHORT_NOTES_AT_ONCE)

    @asynccontextmanager
    async def open(self, data: bytes) -> AsyncIterator[Recording]:
        """Raises UnreadableAudioError, AudioTooLongError or NoSpeechError."""
        if len(data) > MAX_AUDIO_BYTES:
            raise AudioTooLongError(f"the file is larger than {MAX_AUDIO_BYTES >> 20} MB")
        seconds, original, is_self_timed = await asyncio.to_thread(_inspect, data)
        if not is_self_timed:
            seconds = await _count_seconds(data)
        if not await _has_speech(data):
            raise NoSpeechError("the audio holds no speech")

        async with AsyncExitStack() as slot:

            async def decode() -> Sound:
                await slot.enter_async_context(self._long_slots if seconds > _LONG_NOTE_S else self._short_slots)
                parts, decoded = _listen(data), []
                while step := await asyncio.to_thread(list, islice(parts, _BLOCKS_PER_STEP)):
                    decoded += step
                return await asyncio.to_thread(without_dead_air, decoded)

            yield Recording(seconds, decode, original)


def _inspect(data: bytes) -> tuple[float, AudioFile | None, bool]:
    """Adds up the packets' durations, which refuses an overlong file without decoding it."""
    with open_audio(data) as source:
        track = source.streams.audio[0]
        tick_s, seconds = float(track.time_base or 0), 0.0
        for packet in packets(source):
            if (seconds := seconds + (packet.duration or 0) * tick_s) > MAX_AUDIO_S:
                raise too_long(MAX_AUDIO_S)
        form = source.format.name.partition(",")[0]
        extension = _EXTENSIONS.get((form, track.codec_context.codec.canonical_name))
        # A round video note's picture is nobody else's business.
        is_uploadable = extension and len(source.streams) == 1 and len(data) <= _MAX_UPLOAD_BYTES
    original = AudioFile(f"note.{extension}", data) if is_uploadable else None
    return seconds, original, form in _SELF_TIMED_FORMATS and seconds > 0


async def _count_seconds(data: bytes) -> float:
    lengths, count = map(len, decode_blocks(data, RATE, max_seconds=MAX_AUDIO_S)), 0
    while step := await asyncio.to_thread(sum, islice(lengths, _BLOCKS_PER_STEP)):
        count += step
    return count / RATE


async def _has_speech(data: bytes) -> bool:
    """Stops at the first speech, so that a note costs little more than its opening."""
    parts, speech_frames = _listen(data), 0

    def step() -> bool | None:
        nonlocal speech_frames
        for _ in range(_BLOCKS_PER_STEP):
            if (part := next(parts, None)) is None:
                return False
            if (speech_frames := speech_frames + part.count_frames_over(SPEECH_CHANCE)) >= FEWEST_SPEECH_FRAMES:
                parts.close()  # now, or a burst of notes would hold a decoder each
                return True
        return None

    while (verdict := await asyncio.to_thread(step)) is None:
        pass
    return verdict


def _listen(data: bytes) -> Generator[Sound, None, None]:
    return detect(decode_blocks(data, RATE, max_seconds=MAX_AUDIO_S))


def _to_wav(sound: Sound) -> bytes:
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes(sound.frames.tobytes())
    return buffer.getvalue()
