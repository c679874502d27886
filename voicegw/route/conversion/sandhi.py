"""Joins an ending to a word as Malayalam does, so that ഓഫീസ് and ൽ become ഓഫീസിൽ."""

import re

from voicegw.route.letters import CHILLUS, CONSONANTS, VIRAMA, VOWEL_SIGNS, VOWELS

_VOWEL_OF_SIGN = {sign: vowel for vowel, sign in VOWEL_SIGNS.items() if sign}
_OPENED = {chillu: consonant for consonant, chillu in CHILLUS.items()} | {"ർ": "റ", "ം": "മ"}

_CLITIC = "(?:ും|ുമ.+|ോ|ാ|ാണ.+|ായ[ി്].*|ല്ല.*|ുണ്ട.+|ുള്ള.*|ില്ല.*|ൊക്കെ|ൊന്നും)"
_LOCATIVE = f"ൽ.*|ല(?:്|െ|െത്ത.+|േയ?്?ക്ക.+|ോട്ട്|ൂടെ|{_CLITIC})"
_DATIVE_AND_OTHERS = f"ന(?:്|ു|്റ[െേ].*|െ|െ[യക].+|ോട[ു്].?|ോട{_CLITIC}|കം|േക്കാൾ|ൊപ്പം|ുശേഷം|ുമുമ്പ്|{_CLITIC})"
# People write an ending after a Latin word in many ways. Each pattern gives the form that `join` takes.
_WRITTEN_ENDINGS = [
    (re.compile(pattern), ending)
    for pattern, ending in [
        (f"(?:[യവമ]?ി|ത്തി|ഇ)?({_LOCATIVE}|{_DATIVE_AND_OTHERS})", r"ഇ\1"),
        (f"(?:യ്)?(ക്ക(?:്|ു|{_CLITIC}))", r"\1"),
        ("(?:[യവ]?ു|ഉ)(ടെ.*)", r"ഉ\1"),
        ("(?:[യവ]?ു|ഉ)(ം|മായി|മാണ്|മുണ്ട്)", r"ഉ\1"),
        ("(?:ു|ഉ)?(ക[ൾള].{0,6})(?<!ളി)", r"ഉ\1"),
        ("(?:യോ|ോ|ഓ)(|ട്|ടു|ടെ|ളം|ടുകൂടി)", r"ഓ\1"),
        ("(?:യ?െ|എ)(|യ.+|ക്ക.+)", r"എ\1"),
        ("(?:ാ|ആ)?(മത്[്തെ]*|മൻ)|(?:ാ|ആ)?(ം)", r"ആ\1\2"),
        ("യാ(ണ.+|യ.*|)", r"ആ\1"),
    ]
]
_CASE = re.compile("ഇൽ|ഇല(?!്ല)|ഇന|ഓട|ഓളം|എ$|ഏക്ക")
_NATIVE_IN_AM = re.compile(f"[{CONSONANTS}]ം$")
_ONE_SHORT_SYLLABLE = re.compile(f"(?:[അഇഉഎ]|(?<![^ ])(?:[{CONSONANTS}]്)?[{CONSONANTS}][ിുെ]?)[ൺൻൽൾം]$")
_PLACE_IN_UR = re.compile("(?<=\\S\\S)(?<!മണിക്ക)ൂർ$")
_NATIVE_IN_AN = re.compile(f"[{CONSONANTS}]ൻ$")


def as_ending(written: str) -> str | None:
    """The ending that this is a spelling of, or None if it is a word that can stand alone."""
    for pattern, ending in _WRITTEN_ENDINGS:
        if match := pattern.fullmatch(written):
            return match.expand(ending)
    return _VOWEL_OF_SIGN[written[0]] + written[1:] if written[0] in _VOWEL_OF_SIGN else None


def join(word: str, ending: str) -> str:
    """Case endings are given in the form that follows a consonant: ഇൽ, ഇന്, ഇന്റെ, ഇനോട്, ഉകൾ."""
    if ending.startswith("ക്ക") and word[-1] not in "ർൾ":
        ending = "ഇന" + ending.removeprefix("ക്ക")
    if ending[0] not in VOWELS:
        return word + ending
    if word[-1] == VIRAMA:
        return _sign(word[:-1], ending)
    if _ONE_SHORT_SYLLABLE.search(word):  # ബില്ലിൽ, സിമ്മിന്
        return _sign(word[:-1] + VIRAMA.join(_OPENED[word[-1]] * 2), ending)
    if _NATIVE_IN_AM.search(word):
        return _after_am(word[:-1], ending)
    if word[-1] in _OPENED:
        return _after_chillu(word, ending)
    if word[-1] in "ുൂൗ":
        return word + ending[1:] if ending.startswith("ഉക") else _sign(word + "വ", ending)
    return _after_vowel(word, ending)


def _sign(start: str, ending: str) -> str:
    return start + VOWEL_SIGNS[ending[0]] + ending[1:]


def _after_am(start: str, ending: str) -> str:
    if ending.startswith("ഉക"):
        return start + "ങ്ങ" + ending[2:]
    return _sign(start + ("ത്ത" if _CASE.match(ending) else "വ" if ending == "ഉം" else "മ"), ending)


def _after_chillu(word: str, ending: str) -> str:
    if _NATIVE_IN_AN.search(word) and ending.startswith("ഇന"):
        return word[:-1] + ending[1:]
    if word.endswith(("കൾ", "ങൾ", "മോൾ", "ആൾ")) and ending.startswith("ഇന"):
        return _vowel_case(word + "ക്ക", word[:-1] + "ള", ending)
    return _sign(word[:-1] + ("ര" if _PLACE_IN_UR.search(word) else _OPENED[word[-1]]), ending)


def _after_vowel(word: str, ending: str) -> str:
    if ending.startswith("ഉക"):
        return word + ending[1:]
    if ending.startswith("ഇന"):
        return _vowel_case(word + ("ക്ക" if word[-1] in "ിീൈ" else "യ്ക്ക"), word + "യ", ending)
    return _sign(word + "യ", ending)


def _vowel_case(dative: str, stem: str, ending: str) -> str:
    """The cases that have no ന here: അമ്മയുടെ, അമ്മയോട്, അമ്മയെ and അമ്മയ്ക്ക്."""
    rest = ending[2:]
    if rest.startswith("്റ"):
        return stem + "ുട" + rest[2:]
    return (stem if rest.startswith(("ോട", "െ", "േ", "ൊപ്പം")) else dative) + rest
