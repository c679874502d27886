"""Rewrites a sentence wholly in Malayalam script, one word at a time."""

from itertools import pairwise

from voicegw.route.conversion.endings import with_endings_joined
from voicegw.route.conversion.scan import Word, scan
from voicegw.route.conversion.spelling import as_name, spell
from voicegw.route.judge import are_manglish
from voicegw.route.pronunciations import Pronunciations
from voicegw.route.table import table


def convert(sentence: str, pronunciations: Pronunciations, manglish_bias: float) -> list[Word]:
    """Takes folded text. `manglish_bias` is the log odds that a Latin word here is Malayalam, before a look at it."""
    words = list(scan(sentence, pronunciations))
    spoken = [word for word in words if word.reason]
    verdicts = are_manglish([word.written if word.is_latin else None for word in spoken], manglish_bias)
    _spell_pairs(spoken)
    is_title_case = sum(word.written.istitle() for word in spoken) > max(2, len(spoken) * 3 // 4)
    for word, is_manglish in zip(spoken, verdicts, strict=True):
        if word.is_latin:
            # A capital means nothing at the start of a Manglish sentence, or where every word has one.
            may_be_name = is_manglish and (manglish_bias < 0 or not (word is spoken[0] or is_title_case))
            name = as_name(word.written) if may_be_name else None
            word.spoken, word.reason = name or spell(word.written, is_manglish=is_manglish)
    return with_endings_joined(words)


def spoken_text(words: list[Word]) -> str:
    text = ""
    for before, word in pairwise([Word("", ""), *words]):
        text += f" {word.spoken}" if before.reason and word.reason else word.spoken
    return " ".join(text.split())


def _spell_pairs(words: list[Word]) -> None:
    """Some spellings stand for two words, and the neighbour tells which: "pani undo" asks about a fever."""
    for first, second in pairwise(words):
        if first.is_latin and second.is_latin:
            listed = table("spellings").get(f"{first.written} {second.written}".lower())
            if listed:
                first.spoken, second.spoken = listed.split()
                first.reason = second.reason = "Manglish: word list, as a pair"
