"""Finds which symbols each letter of a word stands for, by expectation maximisation."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

_MOST_SYMBOLS = 3  # for one letter
_FIRST_GUESS = (0.2, 1.0, 0.02, 0.0005)  # by number of symbols
_ROUNDS = 6
_SAMPLE_PAIRS = 15_000
_LEAST_CHANCE = 3e-5  # a pair that needs anything rarer is a translation or a slip

Doubles = NDArray[np.float64]


@dataclass(frozen=True)
class _Batch:
    """Pairs of one size. `chunks[k][pair, j]` numbers the k symbols that start at j."""

    places: list[int]
    letters: NDArray[np.int64]
    chunks: list[NDArray[np.int64]]


def align(pairs: Sequence[tuple[str, str]]) -> list[list[str] | None]:
    """For each (word in a to z, symbols): the symbols cut into one label a letter, or None where they do not fit."""
    numbers: dict[str, int] = {}
    sample = _batches(pairs[:: max(1, len(pairs) // _SAMPLE_PAIRS)], numbers)
    everything = _batches(pairs, numbers)
    chances = np.tile([_FIRST_GUESS[len(chunk)] for chunk in numbers], (26, 1))
    for _ in range(_ROUNDS):
        counts = np.full_like(chances, 1e-9)
        for batch in sample:
            _count(batch, chances, counts)
        chances = counts / counts.sum(axis=1, keepdims=True) * [_FIRST_GUESS[len(chunk)] ** 0.25 for chunk in numbers]
    chances[chances < _LEAST_CHANCE] = 0
    labels: list[list[str] | None] = [None] * len(pairs)
    for batch in everything:
        for place, ends in zip(batch.places, _best_cuts(batch, chances), strict=True):
            if ends:
                labels[place] = [pairs[place][1][start:end] for start, end in zip([0, *ends], ends, strict=False)]
    return labels


def _batches(pairs: Sequence[tuple[str, str]], numbers: dict[str, int]) -> list[_Batch]:
    by_size = defaultdict(list)
    for place, (word, symbols) in enumerate(pairs):
        by_size[len(word), len(symbols)].append(place)
    batches = []
    for (_, length), places in by_size.items():
        letters = np.array([list(pairs[place][0].encode()) for place in places]) - ord("a")
        chunks = [
            np.array(
                [
                    [numbers.setdefault(pairs[place][1][j : j + size], len(numbers)) for j in range(length + 1 - size)]
                    for place in places
                ]
            )
            for size in range(min(_MOST_SYMBOLS, length) + 1)
        ]
        batches.append(_Batch(places, letters, chunks))
    return batches


def _steps(batch: _Batch, chances: Doubles) -> list[list[Doubles]]:
    """The chance of every step, by letter and then by number of symbols."""
    return [[chances[letter[:, None], chunk] for chunk in batch.chunks] for letter in batch.letters.T]


def _count(batch: _Batch, chances: Doubles, counts: Doubles) -> None:
    steps = _steps(batch, chances)
    before = np.zeros((len(steps) + 1, *batch.chunks[0].shape))
    after = np.zeros_like(before)
    before[0, :, 0] = after[-1, :, -1] = 1
    for i, sizes in enumerate(steps):
        for size, step in enumerate(sizes):
            before[i + 1, :, size:] += before[i, :, : step.shape[1]] * step
    total = np.maximum(before[-1, :, -1:], 1e-300)
    for i in reversed(range(len(steps))):
        for size, step in enumerate(steps[i]):
            onward = step * after[i + 1, :, size:]
            after[i, :, : step.shape[1]] += onward
            share = before[i, :, : step.shape[1]] * onward / total
            np.add.at(counts, (batch.letters[:, i, None], batch.chunks[size]), share)


def _best_cuts(batch: _Batch, chances: Doubles) -> list[list[int]]:
    """Where each letter's symbols end; empty for a pair that cannot be cut."""
    best: Doubles = np.zeros(batch.chunks[0].shape)
    best[:, 0] = 1
    choices = []
    for sizes in _steps(batch, chances):
        options = np.zeros((len(sizes), *best.shape))
        for size, step in enumerate(sizes):
            # The tilt settles ties, as in a doubled letter, the same way every time.
            options[size, :, size:] = best[:, : step.shape[1]] * step * (1 + 1e-6 * np.arange(size, best.shape[1]))
        choices.append(options.argmax(axis=0))
        best = options.max(axis=0)
    ends = [np.full(len(best), best.shape[1] - 1)]
    for choice in reversed(choices[1:]):
        ends.insert(0, ends[0] - choice[np.arange(len(best)), ends[0]])
    return [row if chance else [] for row, chance in zip(np.transpose(ends).tolist(), best[:, -1], strict=True)]
