"""Spells one Latin word in Malayalam script, and says on what grounds."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from voicegw.route.conversion.alphabet import spell_out
from voicegw.route.conversion.sandhi import as_ending, join
from voicegw.route.evidence import COMMON_ENGLISH, english_with_ending, manglish_with_ending, shorten, weigh
from voicegw.route.matching import SURE_SCORE, name_match, respell
from voicegw.route.table import table

_CAMEL_PART = re.compile("[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_ONSET = "(?:[^aeiou]|[bcdgkpstz]h|[bcfgps]l|[bcdfgkpt]r|s[ckmnptw]|[st]hr|nj)"
_PRONOUNCEABLE = re.compile(f"{_ONSET}?[aeiouy]+(?:[^aeiouy]{{1,3}}[aeiouy]+)+[^aeiouy]{{0,2}}")
# Capitals that spell an everyday word, yet are nearly always said as letters.
_LETTERS_IN_CAPITALS = re.compile("IT|US|WHO|LED|AM|OR|AD|ER|PA|MA|BA|CA|DA|TA|PO|UP")


class Spelling(NamedTuple):
    text: str
    reason: str


@lru_cache(maxsize=4096)
def spell(written: str, *, is_manglish: bool) -> Spelling:
    word = shorten(written)
    if written[:-1].isupper() and written[-1] == "s" and len(written) > 2:
        return _with_english_s(written[:-1], is_manglish=False)
    if _is_acronym(written):
        return Spelling(spell_out(written), "letter by letter")
    if not is_manglish and (listed := table("loanwords").get(word)):
        return Spelling(listed, "English: word list")
    if "'" in word:
        return _with_english_s(written.partition("'")[0], is_manglish=is_manglish)
    if split := english_with_ending(word):
        stem, ending = split
        return Spelling(
            join(spell(stem, is_manglish=False).text, as_ending(ending) or ending), f"English {stem!r} with an ending"
        )
    parts = _CAMEL_PART.findall(written)
    if len(parts) > 1 and not weigh(word).english and not weigh(word).match:
        said = (spell(part, is_manglish=weigh(shorten(part)).lean > 0).text for part in parts)
        return Spelling(" ".join(said), "joined words")
    return _manglish(word) if is_manglish else _english(word)


def as_name(written: str) -> Spelling | None:
    match = name_match(written.lower()) if written.istitle() else None
    return Spelling(match.spelling, "Manglish: a name") if match else None


def attach(word: str, written_ending: str) -> str:
    """Joins on an ending in any of its spellings. A word that can stand alone, such as ആണ്, stays apart."""
    ending = as_ending(written_ending)
    return join(word, ending) if ending else f"{word} {written_ending}"


def english_tracks(word: str) -> Sequence[str]:
    phones = table("phones").get(word)
    return (word, *phones.split()) if phones else (word, "?" * len(word), "?" * len(word))


def manglish_tracks(word: str) -> Sequence[str]:
    # Someone who types one long vowel as "aa" means a single "a" to be short.
    return word, ("L" if "aa" in word else "s") * len(word)


def guess(language: str, tracks: Sequence[str]) -> str:
    from voicegw.route.conversion.tagger import tagger  # numpy and the weights load with the first unknown word

    return tagger(language).spell(tracks) or spell_out(tracks[0])


def _english(word: str) -> Spelling:
    spelling = table("common_english").get(word) or guess("english", english_tracks(word))
    return Spelling(spelling, "English: by its sound" if table("phones").get(word) else "English: by its letters")


def _manglish(word: str) -> Spelling:
    match = weigh(word).match
    if match and match.score > SURE_SCORE:
        return Spelling(match.spelling, "Manglish: word list")
    if split := manglish_with_ending(word):
        return Spelling(join(*split), "Manglish: a listed word with an ending")
    return Spelling(guess("manglish", manglish_tracks(respell(word))), "Manglish: by its letters")


def _with_english_s(stem: str, *, is_manglish: bool) -> Spelling:
    spelling = spell(stem, is_manglish=is_manglish)
    return Spelling(re.sub("ർ$", "ഴ്", spelling.text) + "സ്", spelling.reason)


def _is_acronym(written: str) -> bool:
    word = shorten(written)
    if _LETTERS_IN_CAPITALS.fullmatch(written) or table("acronyms").get(word):
        return True
    if len(written) == 1 and written.isupper():
        return True
    if table("loanwords").get(word) or table("spellings").get(word) or "'" in word:
        return False
    if not re.search("[aeiouy]", word):
        return written.isupper() or len(word) < 6
    if not written.isupper():
        return False
    evidence = weigh(word)
    is_common = (evidence.english or -99) > COMMON_ENGLISH and table("phones").get(word)
    is_everyday = evidence.match and evidence.match.kind != "written" and evidence.match.score > SURE_SCORE
    if len(word) > 2 and (is_common or is_everyday):
        return False
    return len(word) <= 3 or (len(word) <= 6 and not table("phones").get(word) and not _PRONOUNCEABLE.fullmatch(word))
