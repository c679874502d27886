"""Spells a word that no table holds: a small network gives each Latin letter its Malayalam sounds."""

import heapq
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from voicegw.route.letters import from_sounds
from voicegw.route.table import FOLDER, table

Floats = NDArray[np.float32]

_WINDOW_LETTERS = 6  # on each side
_HISTORY_SOUNDS = 6
_BEAM = 10
_TRIED = 20  # steps that are checked against the lexicon, for each letter
_WIDEST_GAP = 10.0  # in log chance, from the best path
_LONGEST_RESTART = 6  # sounds


def letter_features(tracks: Sequence[str], position: int) -> Iterator[str]:
    """What the network sees around one letter. The first track is the word; others annotate it letter by letter."""
    for number, track in enumerate(tracks):
        window = ("^" * _WINDOW_LETTERS + track + "$" * _WINDOW_LETTERS)[position : position + 2 * _WINDOW_LETTERS + 1]
        for offset, symbol in enumerate(window):
            yield f"{number}{symbol}{offset}"


def history_features(sounds: str, last_label: str) -> Iterator[str]:
    """What the network sees of its own choices so far."""
    for offset, sound in enumerate(sounds[-_HISTORY_SOUNDS:].rjust(_HISTORY_SOUNDS, "^")):
        yield f"<{sound}{offset}"
    yield f"#{len(last_label)}"


def forward(first_layer: Floats, weights: dict[str, Floats]) -> tuple[Floats, Floats, Floats]:
    """From the summed feature vectors: both hidden layers, and each label's log chance."""
    lower = np.maximum(first_layer, 0)
    upper = np.maximum(lower @ weights["hidden"] + weights["hidden_bias"], 0)
    scores = upper @ weights["output"] + weights["output_bias"]
    scores -= scores.max(axis=1, keepdims=True)
    return lower, upper, scores - np.log(np.exp(scores).sum(axis=1, keepdims=True))


class _Trust(NamedTuple):
    """How far the lexicon may overrule the network, in log chance."""

    break_cost: float
    listed: float
    per_log_count: float
    most: float  # log count


# The commonest words of the lexicon are native ones, which an English word must not be drawn to.
_TRUST = {"manglish": _Trust(4.0, 1.0, 0.7, 12.0), "english": _Trust(1.5, 0.5, 1.0, 5.0)}


class _Path(NamedTuple):
    score: float
    sounds: str
    last_label: str
    word_start: int  # some word of the lexicon starts with the sounds from here on


def _grow(path: _Path, label: str, score: float, break_cost: float) -> _Path:
    """A spelling that leaves the lexicon pays for it, and less if its end starts another word, as in a compound."""
    sounds, start = path.sounds + label, path.word_start
    lexicon = table("lexicon")
    if label and not lexicon.has_key_starting(sounds[start:]):
        start = max(start + 1, len(sounds) - _LONGEST_RESTART)
        while not lexicon.has_key_starting(sounds[start:]):
            start += 1
        score -= break_cost * (1 - (len(sounds) - start) / (_LONGEST_RESTART + 2))
    return _Path(score, sounds, label, start)


class Tagger:
    def __init__(self, name: str) -> None:
        self._trust = _TRUST[name]
        with np.load(FOLDER / f"{name}.npz") as saved:
            self._labels: list[str] = saved["labels"].tolist()
            self._rows = {feature: row for row, feature in enumerate(saved["features"].tolist())}
            self._weights = {key: saved[key].astype(np.float32) for key in saved if key not in ("labels", "features")}

    def spell(self, tracks: Sequence[str]) -> str:
        """A beam search that favours spellings made of Malayalam words."""
        letters = self._embed([letter_features(tracks, position) for position in range(len(tracks[0]))])
        beam = [_Path(0.0, "", "", 0)]
        for letter in letters:
            history = self._embed([history_features(path.sounds, path.last_label) for path in beam])
            scores = forward(letter + history, self._weights)[2] + [[path.score] for path in beam]
            flat = scores.ravel()
            likeliest = np.argpartition(flat, -_TRIED)[-_TRIED:]
            grown: dict[str, _Path] = {}
            for place in likeliest[flat[likeliest] > flat.max() - _WIDEST_GAP].tolist():
                row, column = divmod(place, len(self._labels))
                path = _grow(beam[row], self._labels[column], float(flat[place]), self._trust.break_cost)
                grown[path.sounds] = max(path, grown.get(path.sounds, path))
            beam = heapq.nlargest(_BEAM, grown.values())
        return from_sounds(max(beam, key=self._merit).sounds)

    def _merit(self, path: _Path) -> float:
        log_count = table("lexicon").get(path.sounds)
        if not log_count:
            return path.score
        return path.score + self._trust.listed + self._trust.per_log_count * min(float(log_count), self._trust.most)

    def _embed(self, features: list[Iterator[str]]) -> Floats:
        # Row 0 is all zeros, for features that training never met.
        rows = [[self._rows.get(feature, 0) for feature in each] for each in features]
        summed: Floats = self._weights["input"][rows].sum(axis=1)
        return summed


@cache
def tagger(name: str) -> Tagger:
    return Tagger(name)
