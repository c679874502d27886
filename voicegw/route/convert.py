"""Rewrites a sentence wholly in Malayalam script, one word at a time."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from voicegw.route.alphabet import spell_out
from voicegw.route.evidence import latin_ending, shorten, splits
from voicegw.route.judge import LATIN_WORD, are_manglish
from voicegw.route.letters import MALAYALAM, unify
from voicegw.route.pronunciations import Pronunciations
from voicegw.route.quantities import read_quantity
from voicegw.route.sandhi import as_ending
from voicegw.route.table import table
from voicegw.route.words import as_name, attach, spell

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
_MALAYALAM_WORD = re.compile(f"[{MALAYALAM}][{MALAYALAM}\u200c\u200d]*")
_SHORT_FORM = re.compile(
    r"(?i)(dr|mrs?|ms|prof|adv|smt|st|vs|e\.g|i\.e|approx|govt|pvt|e-mail|wi-fi)(?![a-z])(?:\.(?=.))?"
)
_INITIALS = re.compile(r"(?:[A-Za-z]\.)+[A-Za-z](?![A-Za-z])(?:\.(?=.))?|[A-Z]\.(?= ?[A-Z])")
_MAY_START_QUANTITY = re.compile(r"[-+₹$€£¥\d]|(?:[A-Za-z]{2,9}|രൂ)\.? ?\d")
# The endings that people also type as a word of their own, as in "office il".
_LOOSE_ENDING = re.compile(
    "y?il(e|um|e+kku?|a+n[uo]|o)?|l|le|i?n[td]e|i?n(u|e|odu?|um|a+nu)|y?kku?|y?ude|y?um|"
    "[ാ-ൌൽ].*|(യി|ഇ)?(ൽ|ല്\u200d?|ലെ|ലേ(യ്)?ക്ക.+|ലും|ലാണ.+|ലൂടെ|ന്റെ|ൻറെ|ന്|നു|നെ|നും|നോട്|നാണ്)|"
    "(യ്)?ക്ക.{1,3}|(യു|ഉ)(ടെ|ം)|ആം|ആമത്തെ"
)
_TIE = re.compile(r"""|'|[.)"']?-\s?""")


@dataclass
class Word:
    """A stretch of the sentence. What lies between words has no reason."""

    written: str
    spoken: str
    reason: str = ""

    @property
    def is_latin(self) -> bool:
        return self.reason == _UNJUDGED


_UNJUDGED = "Latin"
_AS_WRITTEN = "Malayalam"
_USERS_OWN = "pronunciation file"
_WITH_ENDING = ", with an ending"


def convert(sentence: str, pronunciations: Pronunciations, manglish_bias: float) -> list[Word]:
    """Takes folded text. `manglish_bias` is the log odds that a Latin word here is Malayalam, before a look at it."""
    words = list(_scan(sentence, pronunciations))
    spoken = [word for word in words if word.reason]
    verdicts = are_manglish([word.written if word.is_latin else None for word in spoken], manglish_bias)
    _spell_pairs(spoken)
    is_title_case = sum(word.written.istitle() for word in spoken) > max(2, len(spoken) * 3 // 4)
    for word, is_manglish in zip(spoken, verdicts, strict=True):
        if word.is_latin:
            name = as_name(word.written) if is_manglish and word is not spoken[0] and not is_title_case else None
            word.spoken, word.reason = name or spell(word.written, is_manglish=is_manglish)
    return _with_endings_joined(words)


def spoken_text(words: list[Word]) -> str:
    text = ""
    for before, word in pairwise([Word("", ""), *words]):
        text += f" {word.spoken}" if before.reason and word.reason else word.spoken
    return " ".join(text.split())


def _scan(text: str, pronunciations: Pronunciations) -> Iterator[Word]:
    position = 0
    while position < len(text):
        word = _word_at(text, position, pronunciations)
        position += len(word.written)
        yield word


def _word_at(text: str, start: int, pronunciations: Pronunciations) -> Word:
    if found := pronunciations.in_malayalam.find(text, start):
        return Word(*found, _USERS_OWN)
    if _MAY_START_QUANTITY.match(text, start) and (quantity := read_quantity(text, start)):
        return Word(text[start : quantity.end], quantity.spoken, quantity.kind)
    if match := _MALAYALAM_WORD.match(text, start):
        short = next((short for short in _ABBREVIATIONS if text.startswith(short, start)), None)
        return Word(short, _ABBREVIATIONS[short], "abbreviation") if short else Word(match[0], match[0], _AS_WRITTEN)
    if text[start] != " " or text[start - 1].isdigit():
        for pattern, said in _SYMBOLS:
            if match := pattern.match(text, start):
                return Word(match[0], said)
    if match := LATIN_WORD.match(text, start):
        return _latin_word(match, pronunciations)
    return Word(text[start], text[start])


def _latin_word(match: re.Match[str], pronunciations: Pronunciations) -> Word:
    if short := _SHORT_FORM.match(match.string, match.start()):
        return Word(short[0], spell(short[1].lower(), is_manglish=False).text, "abbreviation")
    if initials := _INITIALS.match(match.string, match.start()):
        return Word(initials[0], spell_out(initials[0], between=" "), "letter by letter")
    if pronunciations.in_malayalam.has_start_of(match[0]):
        for stem, ending in splits(match[0].lower()):
            if found := pronunciations.in_malayalam.find(stem, 0):
                return Word(match[0], attach(found[1], ending), _USERS_OWN)
    if (acronym := re.fullmatch("([A-Z]{2,})([a-z]{2,})", match[0])) and latin_ending(acronym[2]):
        return Word(acronym[1], "", _UNJUDGED)
    return Word(match[0], "", _UNJUDGED)


def _spell_pairs(words: list[Word]) -> None:
    """Some spellings stand for two words, and the neighbour tells which: "pani undo" asks about a fever."""
    for first, second in pairwise(words):
        if first.is_latin and second.is_latin:
            listed = table("spellings").get(f"{first.written} {second.written}".lower())
            if listed:
                first.spoken, second.spoken = listed.split()
                first.reason = second.reason = "Manglish: word list, as a pair"


def _with_endings_joined(words: list[Word]) -> list[Word]:
    joined: list[Word] = []
    host: Word | None = None  # the last word
    gap: list[Word] = []
    for word in words:
        if not word.reason:
            gap.append(word)
            continue
        between = "".join(part.written for part in gap)
        ending = _as_written_ending(word)
        if host and ending and _belongs_to(host, between, word):
            host.written += between + word.written
            host.spoken = attach(unify(host.spoken) if host.reason == _AS_WRITTEN else host.spoken, ending)
            host.reason = host.reason.removesuffix(_WITH_ENDING) + _WITH_ENDING
        else:
            if ending and word.reason != _AS_WRITTEN and (between.endswith(" -") or word.written in ("il", "l")):
                word.spoken, word.reason = ending.removeprefix("ഇ"), "an ending alone"
            joined += [*gap, word]
            host = word
        gap = []
    return joined + gap


def _as_written_ending(word: Word) -> str | None:
    """The word in Malayalam script, if it can be an ending."""
    if word.reason == _AS_WRITTEN:
        written = unify(word.written)
        return written if written and as_ending(written) else None
    is_latin = word.written.isascii() and word.written.isalpha() and word.reason != _USERS_OWN
    return latin_ending(shorten(word.written)) if is_latin and word.written.islower() else None


def _belongs_to(host: Word, gap: str, ending: Word) -> bool:
    if gap == " ":
        return host.reason not in (_AS_WRITTEN, "abbreviation") and bool(_LOOSE_ENDING.fullmatch(ending.written))
    return bool(_TIE.fullmatch(gap))
