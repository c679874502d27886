"""Tones that stand in for speech: after joining and encoding, their pitch still tells which is which."""

import io
import itertools

import av
import numpy as np

from voicegw.audio.decode import decode

RATE = 24_000
_CODECS = {"mp3": "libmp3lame", "wav": "pcm_s16le", "flac": "flac", "ogg": "libopus"}


def tone_file(seconds, hertz=400, *, peak=0.3, container="wav", silence_s=0, rate=RATE):
    tone = peak * np.sin(2 * np.pi * hertz * np.arange(int(seconds * rate)) / rate)
    frame = av.AudioFrame.from_ndarray(np.pad(tone, int(silence_s * rate)).astype("float32")[None], "flt", "mono")
    frame.sample_rate = rate
    file = io.BytesIO()
    with av.open(file, "w", format=container) as sink:
        stream = sink.add_stream(_CODECS[container], rate, layout="mono", bit_rate=48_000)
        sink.mux(stream.encode(frame))
        sink.mux(stream.encode(None))
    return file.getvalue()


def samples_of(file):
    return decode(file, RATE, max_seconds=3600)


def tones_in(file):
    """The pitch of each stretch of sound, to the nearest 100 Hz."""
    samples, width = samples_of(file), RATE // 100
    windows = samples[: len(samples) // width * width].reshape(-1, width)
    pitches = np.where(windows.std(axis=1) > 0.01, 100 * np.abs(np.fft.rfft(windows)).argmax(axis=1), 0)
    return [int(pitch) for pitch, run in itertools.groupby(pitches) if pitch and len(list(run)) > 5]
