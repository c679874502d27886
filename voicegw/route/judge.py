"""Decides between English and Manglish: first for a sentence, then for each of its words."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache

from voicegw.route.evidence import COMMON_ENGLISH, LONGEST_WORD, english_with_ending, shorten, weigh
from voicegw.route.matching import SURE_SCORE, name_match
from voicegw.route.table import table

LATIN_WORD = re.compile(f"[A-Za-z]{{1,{LONGEST_WORD}}}(?:'(?:s|t|m|d|ll|re|ve|am|clock)(?![A-Za-z]))?")

_QUOTATION = re.compile(r'"[^"]{1,60}"|“[^”]{1,60}”')
_MARGIN = 0.95  # Manglish in an English voice is the worse mistake
_TIDY = re.compile(r"[A-Z](?:[^.#]|\. |\.\d)*[A-Za-z\d)\"] ?[.!?]")
_CLASSES = {"grammar1": "grammar", "grammar+english": "grammar", "noun1": "noun"}
_GLUE = -6.3  # log frequency
_PULL = 0.2  # how much of a neighbour's lean carries over
_MOST_LEAN = 6.0


def manglish_odds(sentence: str) -> float:
    """The log odds that a sentence in Latin script is Manglish rather than English."""
    return _MARGIN + sum(map(_weight, sentence_features(sentence)))


def sentence_features(sentence: str) -> Iterator[str]:
    # A quotation says little about the sentence around it.
    unquoted = LATIN_WORD.findall(_QUOTATION.sub(" ", sentence))
    written = unquoted if len(unquoted) > 1 else LATIN_WORD.findall(sentence)
    classes: Counter[str] = Counter()
    for position, word in enumerate(written):
        word_class, features = describe_word(shorten(word), is_capitalised=position > 0 and word.istitle())
        classes[word_class] += 1
        yield from features
    grammar, glue, foreign = (min(classes[name], 3) for name in ("grammar", "glue", "foreign"))
    english_share = (classes["glue"] + classes["english"]) * 4 // max(len(written), 1)
    yield f"mix {grammar} {glue} {english_share}"
    yield f"foreign {grammar} {foreign} {english_share}"
    # A tidy sentence with no Malayalam grammar is English, however many names it has. A scribbled one may not be.
    is_tidy = bool(_TIDY.fullmatch(sentence))
    yield f"tidy {is_tidy:d} {grammar} {min(classes['noun'], 1)} {min(english_share, 2)}"
    yield f"glue {min(classes['glue'], 9)}"
    common = sum((weigh(shorten(word)).english or -math.inf) > COMMON_ENGLISH for word in written)
    yield f"common {common * 8 // max(len(written), 1)}"
    yield f"mostly common {2 * common >= len(written):d} {grammar}"
    yield f"size {min(len(written), 4)} {grammar} {english_share}"


def are_manglish(words: Sequence[str | None], bias: float) -> list[bool]:
    """For each word, helped by the words beside it. None stands for anything that is not a Latin word."""
    leans = [weigh(shorten(word)).lean if word else 0.0 for word in words]
    pulls = [0.0, *(_PULL * max(-_MOST_LEAN, min(lean, _MOST_LEAN)) for lean in leans), 0.0]
    return [lean + bias + pulls[place] + pulls[place + 2] > 0 for place, lean in enumerate(leans)]


@lru_cache(maxsize=4096)
def describe_word(word: str, *, is_capitalised: bool) -> tuple[str, tuple[str, ...]]:
    """The word's class, and its features. "glue" is English grammar: the, of, was."""
    evidence = weigh(word)
    match = (is_capitalised and name_match(word)) or evidence.match
    kind = f"{match.kind}{match.score > SURE_SCORE:d}" if match else "unmatched"
    if english_with_ending(word):
        kind = "grammar+english"
    lean = max(-4, min(math.floor(evidence.lean / 2.5), 4))
    case = "C" if is_capitalised else "c"
    features = (f"word {word}", f"lean {lean} {kind}", f"case {case} {kind} {lean >= 0:d}")
    if lean < 0 and evidence.english:
        return "glue" if evidence.english > _GLUE else "english", (*features, f"english {round(evidence.english)}")
    if kind.startswith("name"):
        return "name", features
    shape = (*(f"end {case} {word[-size:]}" for size in (2, 3, 4)), f"length {case} {min(len(word) // 3, 5)}")
    return _CLASSES.get(kind, "foreign"), features + shape


@lru_cache(maxsize=4096)
def _weight(feature: str) -> float:
    return float(table("sentence").get(feature) or 0)
