"""Makes clips from different calls and voices fit together: no dead air at the ends, and one loudness."""

import warnings
from typing import TypeAlias

import av
import numpy as np

from voicegw.audio.decode import Samples, decode

with warnings.catch_warnings():  # on import it warns of a missing ffmpeg, which raw samples do not need
    warnings.simplefilter("ignore")
    from pydub import AudioSegment
    from pydub.silence import detect_leading_silence

Clip: TypeAlias = AudioSegment  # mono, 16 bits, at RATE

RATE = 24_000  # the most that common voices offer
MAX_CLIP_S = 150
_LOUDNESS_DBFS = -20  # leaves room for the peaks of speech, so that every voice can reach it
_PEAK_DBFS = -1
_SILENT_DBFS = -60
_DEAD_AIR_DB = -28  # against the clip's own loudness
_MARGIN_MS = 40  # soft consonants begin and end below the threshold


def read_clip(data: bytes, tempo: float = 1) -> Clip:
    """Decodes, trims and levels a file. Raises UnreadableAudioError or AudioTooLongError."""
    samples = decode(data, RATE, max_seconds=MAX_CLIP_S * min(tempo, 1))
    if tempo != 1:
        samples = _change_tempo(samples, tempo)
    clip = Clip((samples.clip(-1, 1) * 32767).astype(np.int16).tobytes(), sample_width=2, frame_rate=RATE, channels=1)
    return clip if is_silent(clip) else _level(_trim(clip))


def is_silent(clip: Clip) -> bool:
    return bool(clip.max_dBFS < _SILENT_DBFS)


def pause(seconds: float) -> Clip:
    return Clip.silent(1000 * seconds, RATE)


def _trim(clip: Clip) -> Clip:
    threshold = clip.dBFS + _DEAD_AIR_DB
    head_ms, tail_ms = (max(detect_leading_silence(end, threshold) - _MARGIN_MS, 0) for end in (clip, clip.reverse()))
    return clip[head_ms : len(clip) - tail_ms] if head_ms + tail_ms else clip


def _level(clip: Clip) -> Clip:
    return clip.apply_gain(min(_LOUDNESS_DBFS - clip.dBFS, _PEAK_DBFS - clip.max_dBFS))


def _change_tempo(samples: Samples, tempo: float) -> Samples:
    """Keeps the pitch."""
    graph = av.filter.Graph()
    graph.threads = 1  # else it keeps a pool of threads until the garbage collector finds it
    source = graph.add_abuffer(sample_rate=RATE, format="flt", layout="mono")
    graph.link_nodes(source, graph.add("atempo", str(max(tempo, 0.5))), graph.add("abuffersink")).configure()
    frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
    frame.sample_rate = RATE
    graph.push(frame)
    graph.push(None)
    blocks = [samples[:0]]
    while True:
        try:
            changed = graph.pull()
        except av.EOFError:
            return np.concatenate(blocks)
        assert isinstance(changed, av.AudioFrame)
        blocks.append(changed.to_ndarray()[0].astype(np.float32))
