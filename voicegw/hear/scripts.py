"""Which script a transcript is in, and the repair of Malayalam that was written in another Indic one."""

import re
import unicodedata
import warnings
from collections import Counter
from itertools import groupby

# Unicode gives each a block of 128 code points. The names are aksharamukha's.
_FIRST_BLOCK = 0x900
_BLOCKS = (
    ("Devanagari", "hi"),
    ("Bengali", "bn"),
    ("Gurmukhi", "pa"),
    ("Gujarati", "gu"),
    ("Oriya", "or"),
    ("Tamil", "ta"),
    ("Telugu", "te"),
    ("Kannada", "kn"),
    ("Malayalam", "ml"),
    ("Sinhala", "si"),
)
_LANGUAGES = dict(_BLOCKS)
_END_OF_LATIN = "\u0370"
_INDIC_SHARE = 0.25  # of the letters; speech that mixes languages may be mostly English words
_FULL_STOPS = re.compile("[।॥]")  # in Devanagari's block, but shared by several scripts


def is_letter(character: str) -> bool:
    """Vowel signs count, which `str.isalpha` leaves out."""
    return unicodedata.category(character)[0] in "LM"


def language_of_script(text: str) -> str | None:
    """The language that an Indic script suggests, if there is enough of one."""
    scripts = Counter(_indic_script(character) for character in text if is_letter(character))
    plain = scripts.pop(None, 0)
    if not scripts or scripts.total() < _INDIC_SHARE * (plain + scripts.total()):
        return None
    return _LANGUAGES[scripts.most_common(1)[0][0] or ""]


def foreign_share(text: str) -> float:
    """The share of letters that are neither Latin nor Malayalam, or are broken."""
    letters = [character for character in text if is_letter(character) or character == "\ufffd"]
    foreign = sum(letter >= _END_OF_LATIN and _indic_script(letter) != "Malayalam" for letter in letters)
    return foreign / (len(letters) or 1)


def to_malayalam_script(text: str) -> str:
    """Lossy, as some scripts lack Malayalam's short vowels. It cannot mend a misheard word."""
    runs = groupby(_FULL_STOPS.sub(".", text), _indic_script)
    return "".join(_convert("".join(run), script) for script, run in runs)


def _indic_script(character: str) -> str | None:
    block = (ord(character) - _FIRST_BLOCK) // 128
    return _BLOCKS[block][0] if 0 <= block < len(_BLOCKS) else None


def _convert(word: str, script: str | None) -> str:
    if script in (None, "Malayalam"):
        return word
    with warnings.catch_warnings(action="ignore"):
        from aksharamukha import transliterate
    converted: str = transliterate.process(script, "Malayalam", word)
    return converted
