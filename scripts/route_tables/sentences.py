"""Trains the logistic regression that tells a Manglish sentence from an English one."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from random import Random

import numpy as np

from voicegw.route.evidence import shorten, weigh
from voicegw.route.judge import LATIN_WORD, describe_word, sentence_features
from voicegw.route.scripts import fold
from voicegw.route.table import write_table

from .corpus import listed, listed_lines, listed_pairs, manglish_pairs, rows
from .forms import spoken_forms
from .romanise import romanise

_MADE_UP_SENTENCES = 9000  # of each language
_ENGLISH_COMMENT_COPIES = 8  # they are few, and the only informal English there is
_FRAME_COPIES = 50
_ASSISTANT_SHARE = 0.25
_OPENERS = ("", "", "", "Super", "Full", "Ok", "Best")  # before a lone Malayalam noun
_LEAST_COUNT = 3
_STEPS = 150
_WEIGHT_DECAY = 10.0


def build_sentence_model(data: Path) -> None:
    random = Random(0)
    public = [
        (fold(text), label == "manglish", source)
        for text, label, source in rows(data / "c_route_train.tsv")
        if label == "manglish" or (label == "english" and (source != "assistant" or random.random() < _ASSISTANT_SHARE))
    ]
    english = [text for text, is_manglish, _ in public if not is_manglish]
    english_comments = [text for text, is_manglish, source in public if not is_manglish and source == "comment"]
    manglish_comments = [text for text, is_manglish, source in public if is_manglish and source == "comment"]
    english += [
        *english_comments * (_ENGLISH_COMMENT_COPIES - 1),
        *_english_with_borrowings([text for text in english if len(text) < 160], _borrowings(data), random),
        *_without_malayalam(manglish_comments),
    ]
    nouns = [word for word, form in spoken_forms().items() if form.kind == "noun"]
    manglish = [
        *(text for text, is_manglish, _ in public if is_manglish),
        *_manglish_with_loanwords(random),
        *(_maybe_tidied(f"{random.choice(_OPENERS)} {romanise(noun, random)}", random) for noun in nouns),
    ]
    weights = _fit([list(sentence_features(text)) for text in english + manglish], first_manglish=len(english))
    write_table("sentence", ((feature, f"{weight:.2f}") for feature, weight in weights.items() if abs(weight) > 0.02))


def _fit(examples: list[list[str]], first_manglish: int) -> dict[str, float]:
    counts = Counter(feature for features in examples for feature in features)
    numbers = {
        feature: number for number, feature in enumerate(each for each in counts if counts[each] >= _LEAST_COUNT)
    }
    cells = [(row, numbers[each]) for row, features in enumerate(examples) for each in features if each in numbers]
    example, feature = np.transpose(cells)
    labels = np.arange(len(examples)) >= first_manglish
    weights, mean, square = np.zeros((3, len(numbers)))
    for step in range(1, _STEPS + 1):  # Adam, on all examples at once
        errors = np.tanh(np.bincount(example, weights[feature], len(labels)) / 2) / 2 + 0.5 - labels
        slope = np.bincount(feature, errors[example]) + _WEIGHT_DECAY * weights
        mean += 0.15 * (slope - mean)
        square += 0.02 * (slope**2 - square)
        weights -= 0.15 * (1 - step / (_STEPS + 5)) * mean / (np.sqrt(square / (1 - 0.98**step)) + 1e-8)
    return dict(zip(numbers, weights.tolist(), strict=True))


def _without_malayalam(comments: list[str]) -> Iterator[str]:
    """More informal English: what is left of a Manglish comment when only its English words and names are kept."""
    counts = Counter(shorten(word) for comment in comments for word in LATIN_WORD.findall(comment))
    for comment in comments:
        words = LATIN_WORD.findall(comment)
        kept, english = [], 0
        for place, word in enumerate(words):
            is_capitalised = place > 0 and word.istitle()
            word_class = describe_word(shorten(word), is_capitalised=is_capitalised).kind
            is_name = word_class == "name" or (
                word_class == "foreign" and (is_capitalised or counts[shorten(word)] > 40)
            )
            if is_name or word_class in ("glue", "english"):
                kept.append(word)
                english += not is_name
        if 3 <= len(kept) < len(words) and english >= 0.6 * len(kept):
            yield " ".join(kept)


def _borrowings(data: Path) -> list[str]:
    """Listed names and, since most real ones are in no list, as many short words that look uninflected."""
    names = [romanise(entry.partition("/")[0]).replace("aa", "a") for entry, _, _ in listed("names")]
    others = sorted({latin for latin, _ in manglish_pairs(data) if re.fullmatch("[a-z]{3,8}(a|i|am|an|ar|y)", latin)})
    others = [word for word in others if not (match := weigh(word).match) or match.kind != "grammar"]
    return names * (len(others) // len(names)) + others


def _english_with_borrowings(sentences: list[str], names: list[str], random: Random) -> Iterator[str]:
    """English about Kerala, which the data lacks: content words give way to its foods, places and names."""

    def borrow(_: re.Match[str]) -> str:
        borrowed = " ".join(random.sample(names, random.choice((1, 1, 2))))
        return borrowed.title() if random.random() < 0.5 else borrowed

    yield from (re.sub(r"\*", borrow, frame) for frame in listed_lines("frames") * _FRAME_COPIES)
    for sentence in random.choices(sentences, k=_MADE_UP_SENTENCES):
        words = sentence.split()
        if random.random() < 0.15:
            yield " ".join(words[random.randrange(len(words)) :][: random.randint(1, 3)])
            continue
        content = [
            place for place, word in enumerate(words) if word.isalpha() and (weigh(word.lower()).english or 0) < -7.5
        ]
        for place in random.sample(content, min(len(content), len(words) // 2, random.randint(1, 4))):
            name = random.choice(names)
            words[place] = name.title() if random.random() < 0.5 else name
        yield " ".join(words) if sentence.endswith(".") else _maybe_tidied(" ".join(words), random)


def _manglish_with_loanwords(random: Random) -> Iterator[str]:
    """Chat in which a word or two of Malayalam grammar carry a string of English words: "battery low aanu"."""
    forms = {word: form.weight for word, form in spoken_forms().items() if form.kind == "grammar" and form.weight > 5}
    grammar = iter(
        random.choices(list(forms), [math.exp(weight) for weight in forms.values()], k=3 * _MADE_UP_SENTENCES)
    )
    loanwords = [word for word in listed_pairs("loanwords") if word.isalpha() and (weigh(word).english or 0) < -6.8]
    for _ in range(_MADE_UP_SENTENCES):
        words = [
            word.title() if random.random() < 0.15 else word for word in random.sample(loanwords, random.randint(0, 5))
        ]
        for _ in range(random.choice((1, 1, 1, 2, 2, 3))):
            words.insert(random.choice((len(words), random.randint(0, len(words)))), romanise(next(grammar), random))
        yield _maybe_tidied(" ".join(words), random)


def _maybe_tidied(text: str, random: Random) -> str:
    text = text.strip()
    return f"{text[0].upper()}{text[1:]}." if random.random() < 0.5 else text
