"""Decides between English and Manglish: first for a sentence, then for each of its words."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from heapq import nlargest
from itertools import chain
from typing import NamedTuple

from voicegw.route.evidence import COMMON_ENGLISH, LONGEST_WORD, english_with_ending, shorten, weigh
from voicegw.route.matching import SURE_SCORE, name_match
from voicegw.route.table import table

LATIN_WORD = re.compile(f"[A-Za-z]{{1,{LONGEST_WORD}}}(?:'(?:s|t|m|d|ll|re|ve|am|clock)(?![A-Za-z]))?")

_QUOTATION = re.compile(r'"[^"]{1,60}"|“[^”]{1,60}”')
_MARGIN = 1.2  # Manglish in an English voice is the worse mistake
_PLAIN_ENGLISH_ODDS = -0.5  # doubtful, so that Manglish around it still decides
_TIDY = re.compile(r"[A-Z](?:[^.#]|\. |\.\d)*[A-Za-z\d)\"] ?[.!?]")
_KINDS = {"grammar1": "grammar", "grammar+english": "grammar", "noun1": "noun"}
_GLUE = -6.3  # log frequency
_PULL = 0.2  # how much of a neighbour's lean carries over
_MOST_LEAN = 6.0
_FREQUENCY_STEPS = (-8, -9.5, -11, -13)
_LEAN_STEPS = (-3, 0, 3, 6, 10, 15)


class Description(NamedTuple):
    kind: str  # "glue" is English grammar: the, of, was
    features: tuple[str, ...]  # these also get a weight for each style of sentence
    shape: tuple[str, ...]


def manglish_odds(sentence: str) -> float:
    """The log odds that a sentence in Latin script is Manglish rather than English."""
    odds = _MARGIN + sum(map(_weight, sentence_features(sentence)))
    # The training labels call many lines with no Malayalam word Manglish, because of who wrote them.
    has_malayalam = any(_may_be_malayalam(shorten(word)) for word in LATIN_WORD.findall(sentence))
    return odds if has_malayalam else min(odds, _PLAIN_ENGLISH_ODDS)


def sentence_features(sentence: str) -> Iterator[str]:
    # A quotation says little about the sentence around it.
    unquoted = LATIN_WORD.findall(_QUOTATION.sub(" ", sentence))
    written = unquoted if len(unquoted) > 1 else LATIN_WORD.findall(sentence)
    words = [shorten(word) for word in written]
    described = [
        describe_word(word, is_capitalised=place > 0 and written[place].istitle()) for place, word in enumerate(words)
    ]
    # A tidy sentence with no Malayalam grammar is English, however many names it has. A scribbled one may not be.
    style = "tidy" if _TIDY.fullmatch(sentence) else "loose"
    mix = _mix_features(Counter(word.kind for word in described))
    yield style
    for feature in chain(mix, _strength_features(words), *(word.features for word in described)):
        yield feature
        yield f"{style} {feature}"
    yield from chain(*(word.shape for word in described))


def _may_be_malayalam(word: str) -> bool:
    kind = describe_word(word, is_capitalised=False).kind
    return len(word) > 1 and kind not in ("glue", "english") and (kind == "grammar" or bool(re.search("[aeiou]", word)))


def _mix_features(kinds: Counter[str]) -> Iterator[str]:
    grammar, glue, foreign = (min(kinds[name], 3) for name in ("grammar", "glue", "foreign"))
    english_share = (kinds["glue"] + kinds["english"]) * 4 // max(kinds.total(), 1)
    yield f"mix {grammar} {glue} {english_share}"
    yield f"foreign {grammar} {foreign} {english_share}"
    yield f"noun {grammar} {min(kinds['noun'], 1)} {min(english_share, 2)}"
    yield f"glue {min(kinds['glue'], 9)}"
    yield f"size {min(kinds.total(), 4)} {grammar} {english_share}"


def _strength_features(words: list[str]) -> Iterator[str]:
    """How much of the sentence is common English, and how Malayalam its two most Malayalam words are."""
    weighed = [weigh(word) for word in words]
    for least in _FREQUENCY_STEPS:
        common = sum((evidence.english or -math.inf) > least for evidence in weighed)
        yield f"common {least} {common * 6 // max(len(words), 1)} {min(len(words) // 3, 3)}"
        yield f"uncommon {least} {min(len(words) - common, 5)}"
    for rank, lean in enumerate(nlargest(2, (evidence.lean for evidence in weighed))):
        yield from (f"top {rank} {least}" for least in _LEAN_STEPS if lean > least)


def are_manglish(words: Sequence[str | None], bias: float) -> list[bool]:
    """For each word, helped by the words beside it. None stands for anything that is not a Latin word."""
    leans = [weigh(shorten(word)).lean if word else 0.0 for word in words]
    pulls = [0.0, *(_PULL * max(-_MOST_LEAN, min(lean, _MOST_LEAN)) for lean in leans), 0.0]
    return [lean + bias + pulls[place] + pulls[place + 2] > 0 for place, lean in enumerate(leans)]


@lru_cache(maxsize=4096)
def describe_word(word: str, *, is_capitalised: bool) -> Description:
    evidence = weigh(word)
    match = (is_capitalised and name_match(word)) or evidence.match
    kind = f"{match.kind}{match.score > SURE_SCORE:d}" if match else "unmatched"
    if english_with_ending(word):
        kind = "grammar+english"
    lean = max(-4, min(math.floor(evidence.lean / 2.5), 4))
    case = "C" if is_capitalised else "c"
    features: tuple[str, ...] = (f"word {word}", f"lean {lean} {kind}", f"case {case} {kind} {lean >= 0:d}")
    spelt = f"^{word}$" if (evidence.english or -math.inf) < COMMON_ENGLISH else ""
    shape = tuple(dict.fromkeys(f"letters {spelt[start : start + 4]}" for start in range(len(spelt) - 3)))
    if lean < 0 and evidence.english:
        features += (f"english {round(evidence.english)}",)
        return Description("glue" if evidence.english > _GLUE else "english", features, shape)
    if kind.startswith("name"):
        return Description("name", features, shape)
    features += (f"length {case} {min(len(word) // 3, 5)}",)
    shape += tuple(f"end {case} {word[-size:]}" for size in (2, 3, 4))
    return Description(_KINDS.get(kind, "foreign"), features, shape)


@lru_cache(maxsize=8192)
def _weight(feature: str) -> float:
    return float(table("sentence").get(feature) or 0)
