"""Finds the speech in a recording, and the pauses at which to cut it."""

from collections.abc import Generator, Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from voicegw.audio.decode import Samples
from voicegw.providers.local.silero import FRAME_SAMPLES, SpeechDetector

RATE = 16_000
FRAME_S = FRAME_SAMPLES / RATE
SPEECH_CHANCE = 0.5
FEWEST_SPEECH_FRAMES = 4  # a clipped "stop" has about eight

_FULL_SCALE = 32767
# The detector misses faint speech, so it hears the audio raised to this peak. Raised noise is still noise to it.
_DETECTOR_PEAK, _MOST_GAIN, _PEAK_DECAY = 0.3, 100.0, 0.7
_DEAD_AIR_CHANCE = 0.15
_MARGIN_FRAMES = 20  # kept on each side of anything that may be speech
_PAUSE_FRAMES = 7


@dataclass(frozen=True)
class Sound:
    """Whole frames of audio, with the chance that each is speech."""

    frames: NDArray[np.int16]  # a row each; 16 bits, since an hour of floats would take 230 MB
    chances: NDArray[np.float32]

    @property
    def seconds(self) -> float:
        return len(self.chances) * FRAME_S

    def samples(self) -> Samples:
        return self.frames.ravel().astype(np.float32) / np.float32(_FULL_SCALE)

    def count_frames_over(self, chance: float) -> int:
        return int(np.count_nonzero(self.chances > chance))

    def cut(self, longest_s: float) -> list["Sound"]:
        """Pieces that join up to the whole, each ending at the clearest pause in the later half of its room."""
        longest, shortest = int(longest_s / FRAME_S), int(longest_s / FRAME_S / 2)
        loudness = np.maximum(self.frames.max(axis=1), 0) / max(self.frames.max(), 1)
        # Loudness decides within unbroken speech, where the chances are all alike.
        costs = _sum_nearby(self.chances + loudness, _PAUSE_FRAMES // 2)
        starts = [0]
        while len(costs) - starts[-1] > longest:
            earliest = starts[-1] + shortest
            latest = min(starts[-1] + longest, len(costs) - shortest // 2)  # leaves no sliver at the end
            starts.append(earliest + int(costs[earliest:latest].argmin()))
        return [
            Sound(*parts) for parts in zip(*(np.split(a, starts[1:]) for a in (self.frames, self.chances)), strict=True)
        ]


def detect(blocks: Iterable[Samples]) -> Generator[Sound, None, None]:
    """Follows a recording as it is decoded."""
    detector, peak = SpeechDetector(), 0.0
    waiting = np.zeros(0, np.float32)
    for block in blocks:
        waiting = np.concatenate([waiting, block.clip(-1, 1)])
        if whole := len(waiting) // FRAME_SAMPLES * FRAME_SAMPLES:
            ready, waiting = waiting[:whole], waiting[whole:]
            peak = max(float(np.abs(ready).max()), peak * _PEAK_DECAY, _DETECTOR_PEAK / _MOST_GAIN)
            chances = detector.feed(ready * max(_DETECTOR_PEAK / peak, 1.0))
            yield Sound((ready * _FULL_SCALE).astype(np.int16).reshape(-1, FRAME_SAMPLES), chances)


def without_dead_air(parts: list[Sound]) -> Sound:
    """Joins the parts and shortens long pauses, in which Whisper would invent words."""
    chances = np.concatenate([part.chances for part in parts])
    kept = _sum_nearby(chances > _DEAD_AIR_CHANCE, _MARGIN_FRAMES) > 0
    masks = np.split(kept, np.cumsum([len(part.chances) for part in parts[:-1]], dtype=int))
    frames = [part.frames if mask.all() else part.frames[mask] for part, mask in zip(parts, masks, strict=True)]
    return Sound(np.concatenate(frames), chances[kept])


def _sum_nearby(values: NDArray[np.generic], reach: int) -> NDArray[np.float64]:
    return np.convolve(np.pad(values.astype(np.float64), reach, "edge"), np.ones(2 * reach + 1), "valid")
