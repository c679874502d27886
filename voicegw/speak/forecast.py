"""Predicts how long the rest of a reply will take, from speeds learnt on earlier calls and replies."""

import heapq
from collections import Counter
from collections.abc import Sequence

_LEARNING_RATE = 0.5  # a service's speed changes by the minute
_OVERHEAD_CHARS = 60  # starting a call costs about as much as one sentence


class CallSpeed:
    """How long one provider takes for a text."""

    def __init__(self) -> None:
        self._s_per_char: float | None = None

    def learn(self, chars: int, seconds: float) -> None:
        self._s_per_char = _blend(self._s_per_char, seconds / (chars + _OVERHEAD_CHARS))

    def seconds_for(self, chars: int) -> float:
        return (self._s_per_char or 0) * (chars + _OVERHEAD_CHARS)


class Habits:
    """What recent replies were like."""

    def __init__(self) -> None:
        self.sentence_gap_s: float | None = None  # how long the model takes to write one
        self._languages = ["en"]  # the latest first
        self._calls = 1  # of the last reply, in its main language

    def learn(self, call_languages: Sequence[str], pieces: int, writing_s: float) -> None:
        if pieces > 1:
            self.sentence_gap_s = _blend(self.sentence_gap_s, writing_s / (pieces - 1))
        if ranked := Counter(call_languages).most_common():
            self._calls = ranked[0][1]
            self._languages = list(dict.fromkeys([*dict(ranked), *self._languages]))[:2]

    def likely_calls(self, chosen_language: str | None) -> list[str]:
        """The languages of the next reply's first calls, likeliest first."""
        languages = [chosen_language] if chosen_language else self._languages
        return [*languages, *languages[:1] * (self._calls - 1)]


def seconds_until_done(
    running: Sequence[float], waiting: Sequence[float], lanes: int, last_piece: tuple[float, float] | None
) -> float:
    """`running` holds the time that each call has left, and `waiting` the time that each will take.

    `last_piece` is for a reply that is still being written: how soon its end is expected, and how long that call takes.
    """
    free_at = sorted([*running, *[0.0] * (lanes - len(running))])
    for ready_in, seconds in [*((0.0, seconds) for seconds in waiting), *filter(None, [last_piece])]:
        heapq.heapreplace(free_at, max(free_at[0], ready_in) + seconds)
    return max(free_at)


def _blend(known: float | None, seen: float) -> float:
    return seen if known is None else known + _LEARNING_RATE * (seen - known)
