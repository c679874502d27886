"""Encodes a voice note as Ogg/Opus, one clip at a time."""

import io

import av
import numpy as np

from voicegw.audio.clips import RATE, Clip

_BITS_PER_S = 48_000
# Opus's transform mode encodes three times as fast as its speech mode, and at this bit rate distorts less.
_OPTIONS = {"application": "lowdelay", "compression_level": "0", "frame_duration": "60", "vbr": "constrained"}
MAX_NOTE_S = 155  # under 1 MB, above which Telegram shows no waveform


class OpusEncoder:
    """Blocking; for one thread at a time."""

    def __init__(self) -> None:
        self.duration_s = 0.0
        self._file = io.BytesIO()
        self._container = av.open(self._file, "w", format="ogg")
        stream = self._container.add_stream("libopus", RATE, _OPTIONS, layout="mono", bit_rate=_BITS_PER_S)
        assert isinstance(stream, av.AudioStream)
        stream.codec_context.thread_count = 1  # else its resampler may keep idle threads until it is collected
        self._stream = stream

    def add(self, clip: Clip) -> None:
        if not clip.raw_data:
            return
        frame = av.AudioFrame.from_ndarray(np.frombuffer(clip.raw_data, np.int16)[None], "s16", "mono")
        frame.sample_rate = RATE
        self._container.mux(self._stream.encode(frame))
        self.duration_s += clip.duration_seconds

    def finish(self) -> bytes:
        self._container.mux(self._stream.encode(None))
        self._container.close()
        return self._file.getvalue()
