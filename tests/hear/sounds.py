"""Audio files for tests, made from the fixtures."""

import io
from functools import cache
from pathlib import Path

import av
import numpy as np

from voicegw.audio.decode import decode

FIXTURES = Path(__file__).parents[2] / "audio_fixtures"
QUESTION, ERRANDS, SILENCE = ((FIXTURES / f"{name}.ogg").read_bytes() for name in ("question", "errands", "silence"))
RATE = 16_000


@cache
def samples_of(data):
    return decode(data, RATE, max_seconds=600)


def seconds_of(data):
    return len(samples_of(data)) / RATE


def noise(seconds, level):
    return (level * np.random.default_rng(1).standard_normal(int(seconds * RATE))).astype(np.float32)


def encode(samples, container="wav", codec="pcm_s16le", *, rate=RATE, layout="mono", video=False, **options):
    """With no samples, the file has no audio track."""
    buffer = io.BytesIO()
    with av.open(buffer, "w", format=container) as sink:
        tracks = []
        if video:
            picture = av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8), "rgb24")
            tracks.append((sink.add_stream("mpeg4", rate=1, width=32, height=32), picture))
        if samples is not None:
            frame = av.AudioFrame.from_ndarray(samples.astype(np.float32)[None], "flt", "mono")
            frame.sample_rate = RATE
            tracks.append((sink.add_stream(codec, rate=rate, layout=layout, **options), frame))
        for stream, frame in tracks:
            sink.mux(stream.encode(frame))
            sink.mux(stream.encode(None))
    return buffer.getvalue()


ENCODINGS = {
    "opus": {"container": "ogg", "codec": "libopus", "rate": 48_000},
    "stereo mp3": {"container": "mp3", "codec": "libmp3lame", "rate": 44_100, "layout": "stereo"},
    "m4a": {"container": "ipod", "codec": "aac"},
    "wav": {},
    "stereo float wav": {"codec": "pcm_f32le", "layout": "stereo"},
    "flac": {"container": "flac", "codec": "flac"},
    "webm": {"container": "webm", "codec": "libopus", "rate": 48_000},
    "video note": {"container": "mp4", "codec": "aac", "video": True},
}
FORMS = [*ENCODINGS, "amr"]


def question_as(form):
    return (
        (FIXTURES / "question.amr").read_bytes() if form == "amr" else encode(samples_of(QUESTION), **ENCODINGS[form])
    )
