"""Cuts a sentence into words, and reads out those that need no judging: quantities, symbols and short forms."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from voicegw.route.conversion.alphabet import spell_out
from voicegw.route.conversion.quantities import read_quantity
from voicegw.route.conversion.spelling import attach, spell
from voicegw.route.evidence import latin_ending, splits
from voicegw.route.judge import LATIN_WORD
from voicegw.route.letters import MALAYALAM_WORD
from voicegw.route.pronunciations import Pronunciations

# The reasons that later steps look for.
AS_WRITTEN = "Malayalam"
USERS_OWN = "pronunciation file"
ABBREVIATION = "abbreviation"
_UNJUDGED = "Latin"

_ABBREVIATIONS = {
    "ഡോ.": "ഡോക്ടർ",
    "പ്രൊഫ.": "പ്രൊഫസർ",
    "അഡ്വ.": "അഡ്വക്കേറ്റ്",
    "ശ്രീ.": "ശ്രീ",
    "ഫാ.": "ഫാദർ",
    "ഗവ.": "ഗവൺമെന്റ്",
    "ഉദാ.": "ഉദാഹരണത്തിന്",
    "ഉദാ:": "ഉദാഹരണത്തിന്",
    "കി.മീ.": "കിലോമീറ്റർ",
}
# Each pattern is tried on what lies between words.
_SYMBOLS = [
    (re.compile(pattern), f" {said} ")
    for pattern, said in [
        ("&", "ആൻഡ്"),
        (r"\+", "പ്ലസ്"),
        ("=", "സമം"),
        (r"×|(?<=\d) ?x ?(?=\d)", "ഗുണം"),
        ("÷", "ഹരണം"),
        (r"(?<=\d) - (?=\d+ ?=)", "മൈനസ്"),
        (r"(?i)(?<=[\dm]) ?[-–] ?(?=\d\d?(?::\d\d| ?[ap]m))", "മുതൽ"),
        (r"(?<=\d)/(?=\d)", "ബൈ"),
        (r"\^2(?!\d)", "സ്ക്വയർ"),
        (r"\^", "ഘാതം"),
        ("%", "ശതമാനം"),
        ("°", "ഡിഗ്രി"),
        ("₹", "രൂപ"),
        (r"\$", "ഡോളർ"),
        ("@", "അറ്റ്"),
        (r"#(?=\d)|(?i:no\. ?(?=\d))", "നമ്പർ"),
        (r"[~≈](?= ?[\d₹$])", "ഏകദേശം"),
        (r"(?<=[A-Za-z\d])\.(?=(?:com|in|org|net|gov|co|edu|io|ai|nic|js|py|pdf|txt)\b)", "ഡോട്ട്"),
        (r"(?<=[A-Za-z])\.(?=[A-Za-z]{2})", ""),
        (r"(?<!\s)-|[/<>~#]", ""),
    ]
]
_SHORT_FORM = re.compile(
    r"(?i)(dr|mrs?|ms|prof|adv|smt|st|vs|e\.g|i\.e|approx|govt|pvt|e-mail|wi-fi)(?![a-z])(?:\.(?=.))?"
)
_INITIALS = re.compile(r"(?:[A-Za-z]\.)+[A-Za-z](?![A-Za-z])(?:\.(?=.))?|[A-Z]\.(?= ?[A-Z])")
_MAY_START_QUANTITY = re.compile(r"[-+₹$€£¥\d]|(?:[A-Za-z]{2,9}|രൂ)\.? ?\d")


@dataclass
class Word:
    """A stretch of the sentence. What lies between words has no reason."""

    written: str
    spoken: str
    reason: str = ""

    @property
    def is_latin(self) -> bool:
        return self.reason == _UNJUDGED


def scan(text: str, pronunciations: Pronunciations) -> Iterator[Word]:
    position = 0
    while position < len(text):
        word = _word_at(text, position, pronunciations)
        position += len(word.written)
        yield word


def _word_at(text: str, start: int, pronunciations: Pronunciations) -> Word:
    if found := pronunciations.in_malayalam.find(text, start):
        return Word(*found, USERS_OWN)
    if _MAY_START_QUANTITY.match(text, start) and (quantity := read_quantity(text, start)):
        return Word(text[start : quantity.end], quantity.spoken, quantity.kind)
    if match := MALAYALAM_WORD.match(text, start):
        short = next((short for short in _ABBREVIATIONS if text.startswith(short, start)), None)
        return Word(short, _ABBREVIATIONS[short], ABBREVIATION) if short else Word(match[0], match[0], AS_WRITTEN)
    # No symbol starts at a space, except around a dash or an x.
    if text[start] != " " or text[start + 1 : start + 2] in "-–x":
        for pattern, said in _SYMBOLS:
            if match := pattern.match(text, start):
                return Word(match[0], said)
    if match := LATIN_WORD.match(text, start):
        return _latin_word(match, pronunciations)
    return Word(text[start], text[start])


def _latin_word(match: re.Match[str], pronunciations: Pronunciations) -> Word:
    if short := _SHORT_FORM.match(match.string, match.start()):
        return Word(short[0], spell(short[1].lower(), is_manglish=False).text, ABBREVIATION)
    if initials := _INITIALS.match(match.string, match.start()):
        return Word(initials[0], spell_out(initials[0], between=" "), "letter by letter")
    if pronunciations.in_malayalam.has_start_of(match[0]):
        for stem, ending in splits(match[0].lower()):
            if found := pronunciations.in_malayalam.find(stem, 0):
                return Word(match[0], attach(found[1], ending), USERS_OWN)
    if (acronym := re.fullmatch("([A-Z]{2,})([a-z]{2,})", match[0])) and latin_ending(acronym[2]):
        return Word(acronym[1], "", _UNJUDGED)
    return Word(match[0], "", _UNJUDGED)
