"""Finds the Malayalam word that a loosely typed Latin spelling stands for."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal, cast

from voicegw.route.letters import VOWELS, from_sounds
from voicegw.route.table import table

# "name": a place, food or person, which English sentences borrow too. "noun": any other bare noun.
# "grammar": a verb, particle or inflected noun. "written": any other word that is common in Malayalam text.
Kind = Literal["name", "noun", "grammar", "written"]

_LATIN_SYLLABLE = re.compile("(?=.)([^aeiou]*)([aeiou]*)")
_MALAYALAM_SYLLABLE = re.compile(f"(?=.)([^{VOWELS}]*)([{VOWELS}]*)")
_ALIKE = str.maketrans("dgqjbfwz", "tkkcppvs")
_MERGES = [(re.compile(pattern), merged) for pattern, merged in [("(?<=[^aeiou])h|y(?=k)|u$", ""), (r"(.)\1+", r"\1")]]
_USUAL = [
    (re.compile(pattern), usual) for pattern, usual in [("^ye(?!s)|^(?=nth|nd[aeiou]|ng[aen])", "e"), ("^nh", "nj")]
]
# Habits of quick typing and of dialect, each tried when a word is not found as it stands.
_HABITS = [
    (re.compile(pattern), usual)
    for pattern, usual in [
        ("(?<=[ao])(?=i)|(?<=[ie])(?=[aou])", "y"),  # poi, sheriano
        ("(?<=[^aeiou])(?:ey|ee|ae|ea)$|^ea", "e"),  # alley, polee
        ("oo$", "o"),
        ("(?<=[^aeiou])y$", "i"),  # Thalassery
        ("(?<=^[aei]v)(?=d)", "i"),  # evdeya
        ("(?<=ng)(?=[nl])|(?<=^nj)(?=n)|(?<=r)(?=ch)|(?<=^er)(?=n)", "a"),  # engneya, kurch
        ("^[io](?=nd|ll)|(?<=^k)o|(?<=^th)o|(?<=^p)o(?=r)", "u"),  # indavum, kozhappam
        ("(?<=^sh)e|(?<=^r)e(?=ksh)|(?<=^s)e(?=ri)", "a"),  # sheriyavum
        ("(?<=^su)g|(?<=^mu)g|(?<=^du)g", "kh"),  # sugamano
        ("^e", "i"),  # erangi
        ("(?<=p)w|(?<=po)w", ""),  # pwolikkum
        ("^aa?h", "aa"),  # ahnu
        ("(?<=[^aeiou])e$", "u"),  # enikke
    ]
]
_HABIT_COST = 2.0
SURE_SCORE = 3.0  # a weaker match may be a chance likeness
_UNSEEN_TYPING = -9.0
_LEAST_TYPING = -5.5  # a spelling that needs a rarer habit is of some other word


@dataclass(frozen=True)
class Match:
    spelling: str
    score: float  # the log of how often this word is met in this spelling, on the scale of the lexicon's counts
    kind: Kind


def sound_key(latin: str) -> str:
    """The same for all usual spellings of a word: vowel length, doubling, voicing and a final u are left out."""
    key = latin.replace("zh", "L").replace("ee", "i").replace("oo", "u").replace("ou", "au").replace("uu", "u")
    for pattern, merged in _MERGES:
        key = pattern.sub(merged, key).translate(_ALIKE)
    return key


def typing_steps(latin: str, sounds: str) -> list[tuple[str, str]]:
    """Pairs each run of consonants or vowels with the letters typed for it. Empty if the syllables do not pair up."""
    typed, said = _LATIN_SYLLABLE.findall(latin), _MALAYALAM_SYLLABLE.findall(sounds)
    if len(typed) != len(said):
        return []
    steps = [step for runs, letters in zip(said, typed, strict=True) for step in zip(runs, letters, strict=True)]
    last_vowel, last_letters = steps.pop()
    # A u may be typed after a bare consonant, but hardly after a chillu.
    return [*steps, (last_vowel + ("!" if sounds[-1] in "ൺൻർൽൾം" else "$"), last_letters)]


def respell(latin: str) -> str:
    """Undoes habits that the tables leave out, such as "yenna" for "enna" and "ntha" for "entha"."""
    for pattern, usual in _USUAL:
        latin = pattern.sub(usual, latin)
    return latin


def best_match(table_name: str, latin: str, *, only: Kind | None = None) -> Match | None:
    matches = []
    for entry in table(table_name).all(sound_key(latin)):
        sounds, weight, kind = entry.split()
        chances = [_typing_chance(*step) for step in typing_steps(latin, sounds)]
        if only in (None, kind) and chances and min(chances) >= _LEAST_TYPING:
            matches.append((float(weight) + sum(chances), sounds, kind))
    if not matches:
        return None
    score, sounds, kind = max(matches)
    return Match(from_sounds(sounds), score, cast(Kind, kind))


def name_match(latin: str) -> Match | None:
    """Inside a sentence, a capital tells Anu from ആണ് and Kollam from കൊള്ളാം."""
    match = best_match("spoken", latin, only="name")
    return match if match and match.score > SURE_SCORE else None


def loosest_match(latin: str) -> Match | None:
    """The best Malayalam word, allowing for habits of typing where they lead to an everyday word."""
    latin = respell(latin)
    best = best_match("spoken", latin)
    if best and best.score > SURE_SCORE:
        return best
    for variant in sorted({pattern.sub(usual, latin) for pattern, usual in _HABITS} - {latin}):
        match = best_match("spoken", variant)
        if match and match.kind != "written" and (not best or match.score - _HABIT_COST > best.score):
            best = replace(match, score=match.score - _HABIT_COST)
    return best


@lru_cache(maxsize=4096)
def _typing_chance(sounds: str, letters: str) -> float:
    return float(table("typing").get(f"{sounds} {letters}") or _UNSEEN_TYPING)
