"""Trains a tagger with numpy alone."""

from array import array
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from voicegw.route.conversion.tagger import Floats, forward, history_features, letter_features, tagger
from voicegw.route.table import FOLDER

# A word's tracks, and the label of each of its letters.
Example = tuple[Sequence[str], list[str]]

_LOWER_UNITS, _UPPER_UNITS = 320, 192
_BATCH = 512
_PEAK_RATE = 0.004
_LEAST_LABEL_COUNT = 4


def train(name: str, examples: list[Example], *, epochs: int, dropout: float) -> None:
    label_counts = Counter(label for _, labels in examples for label in labels)
    labels = sorted(label for label, count in label_counts.items() if count >= _LEAST_LABEL_COUNT)
    features, inputs, targets = _encode(examples, labels)
    random = np.random.default_rng(0)
    weights = {
        "input": random.normal(0, 0.05, (len(features), _LOWER_UNITS)),
        "hidden": random.normal(0, _LOWER_UNITS**-0.5, (_LOWER_UNITS, _UPPER_UNITS)),
        "hidden_bias": np.zeros(_UPPER_UNITS),
        "output": random.normal(0, _UPPER_UNITS**-0.5, (_UPPER_UNITS, len(labels))),
        "output_bias": np.zeros(len(labels)),
    }
    trained = {key: value.astype(np.float32) for key, value in weights.items()}
    means = {key: np.zeros_like(value) for key, value in trained.items()}
    squares = {key: np.zeros_like(value) for key, value in trained.items()}
    order = np.concatenate([random.permutation(len(targets)) for _ in range(epochs)])
    batches = np.array_split(order, len(order) // _BATCH)
    for step, batch in enumerate(batches):
        # Adam, with a rate that warms up and then falls to nothing.
        rate = _PEAK_RATE * min((step + 1) / 200, 1 - step / len(batches))
        for key, slope in _slopes(trained, inputs[batch], targets[batch], dropout, random).items():
            means[key] += 0.1 * (slope - means[key] + 1e-12)  # the offset keeps clear of slow subnormal floats
            squares[key] += 0.01 * (slope * slope - squares[key] + 1e-16)
            trained[key] *= 1 - 0.05 * rate
            trained[key] -= rate * means[key] / (np.sqrt(squares[key]) + 1e-6)
    trained["input"][0] = 0
    halves = {key: value.astype(np.float16) for key, value in trained.items()}
    np.savez_compressed(FOLDER / f"{name}.npz", allow_pickle=False, labels=labels, features=features, **halves)
    tagger.cache_clear()


def _encode(examples: list[Example], labels: list[str]) -> tuple[list[str], NDArray[np.uint16], NDArray[np.uint16]]:
    label_numbers = {label: number for number, label in enumerate(labels)}
    rows = {"": 0}
    inputs, targets = array("H"), array("H")
    for tracks, word_labels in examples:
        sounds = last_label = ""
        for position, label in enumerate(word_labels):
            if label in label_numbers:
                seen = (*letter_features(tracks, position), *history_features(sounds, last_label))
                inputs.extend([rows.setdefault(feature, len(rows)) for feature in seen])
                targets.append(label_numbers[label])
            sounds, last_label = sounds + label, label
    return list(rows), np.array(inputs).reshape(len(targets), -1), np.array(targets)


def _slopes(
    weights: dict[str, Floats],
    inputs: NDArray[np.uint16],
    targets: NDArray[np.uint16],
    dropout: float,
    random: np.random.Generator,
) -> dict[str, Floats]:
    each = np.arange(len(targets))
    present = np.zeros((len(targets), len(weights["input"])), np.float32)
    present[each[:, None], inputs] = 1
    kept = (random.random((len(targets), _LOWER_UNITS), np.float32) >= dropout) / np.float32(1 - dropout)
    lower, upper, log_chances = forward(present @ weights["input"] * kept, weights)
    at_output = np.exp(np.maximum(log_chances, -30))
    at_output[each, targets] -= 1
    at_output /= len(targets)
    at_upper = at_output @ weights["output"].T * (upper > 0)
    at_lower = at_upper @ weights["hidden"].T * (lower > 0) * kept
    return {
        "input": present.T @ at_lower,
        "hidden": lower.T @ at_upper,
        "hidden_bias": at_upper.sum(axis=0),
        "output": upper.T @ at_output,
        "output_bias": at_output.sum(axis=0),
    }
