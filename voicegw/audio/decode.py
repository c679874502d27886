"""Any audio or video file to mono samples, with no system ffmpeg."""

import gc
import io
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from itertools import groupby

import av
import av.filter
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from voicegw.errors import AudioTooLongError, UnreadableAudioError

Samples = NDArray[np.float32]  # mono, from -1 to 1

# FFmpeg also reads playlists and scripts, which name other files and URLs. Only formats that hold their own sound pass.
_FORMATS = "ogg,mp3,mov,wav,w64,flac,amr,aac,matroska,aiff,caf,au,asf,avi,flv,mpeg,mpegts,ac3,wv"
_BLOCK_S = 0.4


@contextmanager
def open_audio(data: bytes) -> Iterator[InputContainer]:
    """Opens a file that has an audio track. FFmpeg's errors, inside the block too, become UnreadableAudioError."""
    try:
        options = {"format_whitelist": _FORMATS}
        with av.open(io.BytesIO(data), "r", container_options=options, metadata_errors="replace") as source:
            if not source.streams.audio:
                raise UnreadableAudioError("the file has no audio track")
            if source.streams.audio[0].codec_context is None:
                raise UnreadableAudioError("the file's audio is in an unknown encoding")
            yield source
    except (av.FFmpegError, ValueError):
        raise UnreadableAudioError("the file is not audio, or is damaged") from None


def too_long(max_seconds: float) -> AudioTooLongError:
    return AudioTooLongError(f"the audio is longer than {max_seconds / 60:g} minutes")


def decode(data: bytes, rate: int, *, max_seconds: float) -> Samples:
    """The whole audio track at `rate` samples a second. Its length is counted, never taken from the header."""
    return np.concatenate(list(decode_blocks(data, rate, max_seconds=max_seconds)))


def decode_blocks(data: bytes, rate: int, *, max_seconds: float) -> Generator[Samples, None, None]:
    """As `decode`, a fraction of a second at a time, for a caller that may stop early."""
    count = 0
    with open_audio(data) as source:
        for frame in _resample(_frames(source), rate):
            count += frame.samples
            if count > max_seconds * rate:
                raise too_long(max_seconds)
            block = frame.to_ndarray()[0]
            yield np.where(np.isfinite(block), block, 0)
    if not count:
        raise UnreadableAudioError("the file's audio track is empty or damaged")


def packets(source: InputContainer) -> Iterator["av.Packet[av.AudioStream]"]:
    """The first audio track's, up to a damaged end."""
    with suppress(av.InvalidDataError, av.EOFError):
        yield from source.demux(source.streams.audio[0])


def _frames(source: InputContainer) -> Iterator[av.AudioFrame]:
    latest = None
    for packet in packets(source):
        try:
            for latest in packet.decode():
                yield latest
        except av.FFmpegError:  # a damaged packet, or one of AMR's pauses, which FFmpeg cannot decode
            if latest is not None:
                yield _silence_like(latest)


def _silence_like(frame: av.AudioFrame) -> av.AudioFrame:
    silence = av.AudioFrame(frame.format, frame.layout, frame.samples)
    silence.sample_rate = frame.sample_rate
    for plane in silence.planes:
        plane.update(bytes(plane.buffer_size))
    return silence


def _form(frame: av.AudioFrame) -> tuple[int, str, str]:
    return frame.sample_rate, frame.layout.name, frame.format.name


def _resample(frames: Iterator[av.AudioFrame], rate: int) -> Iterator[av.AudioFrame]:
    # Files joined end to end may change rate or layout midway, which one resampler refuses.
    for (source_rate, *_), alike in groupby(frames, _form):
        # A call to the resampler costs more than decoding a frame, so frames are gathered first.
        gathered = av.AudioFifo()
        with _resampler(rate) as resampler:
            for frame in alike:
                frame.pts = None  # the queue refuses gaps in time
                gathered.write(frame)
                if gathered.samples >= _BLOCK_S * source_rate:
                    yield from resampler.resample(gathered.read())
            if gathered.samples:
                yield from resampler.resample(gathered.read())
            yield from resampler.resample(None)


@contextmanager
def _resampler(rate: int) -> Iterator[av.AudioResampler]:
    resampler = av.AudioResampler("flt", "mono", rate, threads=1)
    try:
        yield resampler
    finally:
        # Its filter graph and the filters in the graph's tables refer to each other. Python cannot see their 0.7 MB
        # of buffers, and would let hundreds pile up before it collects them.
        graphs = [part for part in gc.get_referents(resampler) if isinstance(part, av.filter.Graph)]
        for table in gc.get_referents(*graphs):
            if isinstance(table, dict | list):
                table.clear()
