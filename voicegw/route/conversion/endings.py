"""Finds the endings that were typed apart from their words, as in "office-ൽ" and "10 nu", and joins them on."""

import re

from voicegw.route.conversion.sandhi import as_ending
from voicegw.route.conversion.scan import ABBREVIATION, AS_WRITTEN, USERS_OWN, Word
from voicegw.route.conversion.spelling import attach
from voicegw.route.evidence import latin_ending, shorten
from voicegw.route.letters import unify
from voicegw.route.table import table

# The endings that people also type as a word of their own, as in "office il".
_LOOSE_ENDING = re.compile(
    "y?il(e|um|e+kku?|a+n[uo]|o)?|l|le|i?n[td]e|i?n(u|e|odu?|um|a+nu)|y?kku?|y?ude|y?um|"
    "[ാ-ൌൽ].*|(യി|ഇ)?(ൽ|ല്\u200d?|ലെ|ലേ(യ്)?ക്ക.+|ലും|ലാണ.+|ലൂടെ|ന്റെ|ൻറെ|ന്|നു|നെ|നും|നോട്|നാണ്)|"
    "(യ്)?ക്ക.{1,3}|(യു|ഉ)(ടെ|ം)|ആം|ആമത്തെ"
)
_TIE = re.compile(r"""|'|[.)"']?-\s?""")
_WITH_ENDING = ", with an ending"


def with_endings_joined(words: list[Word]) -> list[Word]:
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
            host.spoken = attach(unify(host.spoken) if host.reason == AS_WRITTEN else host.spoken, ending)
            host.reason = host.reason.removesuffix(_WITH_ENDING) + _WITH_ENDING
        else:
            if ending and word.reason != AS_WRITTEN and (between.endswith(" -") or word.written in ("il", "l")):
                word.spoken, word.reason = ending.removeprefix("ഇ"), "an ending alone"
            joined += [*gap, word]
            host = word
        gap = []
    return joined + gap


def _as_written_ending(word: Word) -> str | None:
    """The word in Malayalam script, if it can be an ending."""
    if word.reason == AS_WRITTEN:
        written = unify(word.written)
        return written if written and as_ending(written) else None
    is_latin = word.written.isascii() and word.written.isalpha() and word.reason != USERS_OWN
    is_english = table("loanwords").get(word.written)  # as in "check-in"
    return latin_ending(shorten(word.written)) if is_latin and word.written.islower() and not is_english else None


def _belongs_to(host: Word, gap: str, ending: Word) -> bool:
    if gap == " ":
        return host.reason not in (AS_WRITTEN, ABBREVIATION) and bool(_LOOSE_ENDING.fullmatch(ending.written))
    return bool(_TIE.fullmatch(gap))
