"""What the tables say about one Latin word: how English it is, and how Malayalam."""

import math
import re
from dataclasses import dataclass
from functools import lru_cache

from voicegw.route.letters import VOWELS
from voicegw.route.matching import SURE_SCORE, Match, best_match, loosest_match
from voicegw.route.table import table

LONGEST_WORD = 40  # letters; a longer run is read in parts

_LOG_LEXICON_SIZE = 16.5  # turns a match's score into a log chance
_LISTED_SCORE = 10.5  # of a chat spelling that the word lists name
_UNLISTED_ENGLISH, _UNLISTED_MANGLISH = math.log(0.01), math.log(0.15)
_COMMONEST_ENGLISH = -7.0  # "the" and "of" are no commoner than this among Malayalam words
_RAREST_STEM = -13.5
_NAME_LEAN = 5.0  # English text has Kozhikode too, but it is said the Malayalam way
_STEM_LEAN = -3.0
_LONGEST_ENDING = 16
_SHORTEST_STEM, _SHORTEST_PILE = 4, 5  # letters
_EVERYDAY_SCORE = 5.0
COMMON_ENGLISH = -11.5


@dataclass(frozen=True)
class Evidence:
    lean: float  # the log odds that the word is Malayalam rather than English
    english: float | None  # its log frequency in English, if it is an English word
    match: Match | None


def shorten(word: str) -> str:
    """Lower case, without the drawn-out letters of "sooooper"."""
    return re.sub(r"(.)\1{2,}", r"\1\1", word.lower())


@lru_cache(maxsize=4096)
def weigh(word: str) -> Evidence:
    frequency = table("english").get(word)
    english = float(frequency) if frequency else None
    match = _match(word, is_common_english=(english or -math.inf) > COMMON_ENGLISH)
    as_english, as_manglish = _UNLISTED_ENGLISH, _UNLISTED_MANGLISH
    for trigram in trigrams(word):
        in_english, in_manglish = (table("trigrams").get(trigram) or "0 0").split()
        as_english += float(in_english)
        as_manglish += float(in_manglish)
    if english:
        as_english = max(as_english, min(english, _COMMONEST_ENGLISH))
    if match:
        as_manglish = max(as_manglish, match.score - _LOG_LEXICON_SIZE)
        if match.kind == "name" and (english or -math.inf) < COMMON_ENGLISH:
            as_english = min(as_english, as_manglish - _NAME_LEAN)
    return Evidence(as_manglish - as_english, english, match)


def _match(word: str, *, is_common_english: bool) -> Match | None:
    if listed := table("spellings").get(word):
        return Match(listed, _LISTED_SCORE, "grammar")
    if not is_common_english:
        return loosest_match(word)
    match = best_match("spoken", word)
    # What Malayalam text has for a common English word is that loanword itself, or a chance likeness.
    return match if match and match.kind != "written" else None


def trigrams(word: str) -> list[str]:
    padded = f"^^{word}$"
    return [padded[start : start + 3] for start in range(len(word) + 1)]


def splits(word: str) -> list[tuple[str, str]]:
    """The ways to read a word as a stem and a Malayalam ending, longest stem first."""
    cuts = range(len(word) - 1, max(1, len(word) - _LONGEST_ENDING), -1)
    return [(word[:cut], ending) for cut in cuts if (ending := latin_ending(word[cut:]))]


@lru_cache(maxsize=4096)
def latin_ending(letters: str) -> str | None:
    match = best_match("endings", letters)
    return match.spelling if match else None


@lru_cache(maxsize=1024)
def english_with_ending(word: str) -> tuple[str, str] | None:
    """Splits "officeil" into office and ഇൽ, unless it is a known word of either language."""
    evidence = weigh(word)
    if (evidence.english or -math.inf) > _RAREST_STEM or (evidence.match and evidence.match.score > SURE_SCORE):
        return None
    for start, ending in splits(word):
        # The stem may have lost its silent e, or doubled its last letter: officil, bussil.
        silent_e = start + "e" if word[len(start)] in "iu" else start
        for stem in (start, silent_e, start[:-1] if start[-1] == start[-2] else start):
            is_everyday = len(stem) > 2 and table("loanwords").get(stem)
            is_long = len(stem) > 4 and len(word) - len(start) > 1 and not evidence.english
            if (is_everyday or is_long) and _takes_endings(stem):
                return stem, ending
    return None


def _takes_endings(stem: str) -> bool:
    evidence = weigh(stem)
    # The commonest short words, such as "has" and "yet", are no nouns.
    commonest = _COMMONEST_ENGLISH - 1 if len(stem) < 4 else 0
    return evidence.lean < _STEM_LEAN and _RAREST_STEM < (evidence.english or -math.inf) < commonest


def manglish_with_ending(word: str) -> tuple[str, str] | None:
    """Splits "ishtamallenkil" into ഇഷ്ടം and അല്ലെങ്കിൽ: endings pile up in more ways than a table can hold."""
    for start, ending in splits(word):
        if len(start) >= _SHORTEST_STEM and len(word) - len(start) >= _SHORTEST_PILE and ending[0] in VOWELS:
            stem = best_match("spoken", start)
            if stem and stem.kind != "written" and stem.score > _EVERYDAY_SCORE and stem.spelling[-1] in "്ംൺൻർൽൾ":
                return stem.spelling, ending
    return None
