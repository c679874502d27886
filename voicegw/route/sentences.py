"""Cuts a stream of text into sentences. Where it cuts does not depend on how the text was cut into deltas."""

import re
from collections.abc import Iterator

from voicegw.route.conversion.alphabet import LETTER_NAMES
from voicegw.route.letters import MALAYALAM

_LONGEST_CHARS = 1000  # text that runs on past this is cut at a clause

_STOP = re.compile(r"""\n|(?<![.!?…।॥؟۔])([.!?…।॥؟۔]++)(["'”’)\]*_`]*+)(?=\s)|[。！？]++(?=.)""", re.DOTALL)
_LAST_WORD = re.compile(rf"[\w.{MALAYALAM}\u200c\u200d]*$")
_NEXT_CHARACTER = re.compile(r"[^\S\n]*+(.)", re.DOTALL)
_LIST_NUMBER = re.compile(r"[\s>#*]*\d{1,2}")
_CLAUSE_ENDS = (re.compile(r"[;:—–]\s"), re.compile(r"[,،]\s|[，、]"), re.compile(r"\s"))

_TITLES = "dr mr mrs ms prof st fr adv smt sri shri rs vs e.g i.e approx fig pvt govt"
_MALAYALAM_TITLES = "ഡോ പ്രൊഫ പ്രൊ അഡ്വ ശ്രീ ശ്രീമതി ഫാ മി രൂ ഉദാ ഗവ കി കി.മീ സെ.മീ"
_NEVER_LAST = {*_TITLES.split(), *_MALAYALAM_TITLES.split(), *LETTER_NAMES.values()}
_INITIALS = re.compile(r"(?![AP]\.M)(?:[A-Z]\.)*[A-Z]")
_SOMETIMES_LAST = re.compile(
    r"no|etc|ltd|inc|co|jr|sr|dept|min|hrs?|km|kg|tsp|tbsp|jan|feb|mar|apr|aug|sept?|oct|nov|dec|([a-z]\.)+[a-z]"
)


class SentenceSplitter:
    """Yields the text in full, a sentence at a time. A line's last sentence ends with its newline."""

    def __init__(self) -> None:
        self._text = ""
        self._searched = 0  # no sentence ends before this

    def feed(self, delta: str) -> Iterator[str]:
        for start in range(0, len(delta), _LONGEST_CHARS):
            self._text += delta[start : start + _LONGEST_CHARS]
            while end := self._next_end():
                sentence, self._text, self._searched = self._text[:end], self._text[end:], 0
                yield sentence

    def _next_end(self) -> int | None:
        text = self._text[:_LONGEST_CHARS]
        for stop in _STOP.finditer(text, self._searched):
            ends_here = _ends_sentence(text, stop)
            if ends_here:
                return stop.end()
            if ends_here is None:
                break
        else:
            self._searched = max(self._searched, text.rfind(" "))
        return clause_end(text) if len(text) == _LONGEST_CHARS else None


def _ends_sentence(text: str, stop: re.Match[str]) -> bool | None:
    """None until the next word shows which it is."""
    marks, closers = stop[1], stop[2]
    if not marks:
        return True
    is_unclear = marks.endswith(("..", "…")) or any(quote in closers for quote in "\"'”’)")
    if marks == "." and not is_unclear:
        word = next(_LAST_WORD.finditer(text[max(0, stop.start() - 20) : stop.start()]))[0]
        is_initial = _INITIALS.fullmatch(word) and text[stop.start() - 2] != "°"
        is_malayalam_initial = not word.isascii() and word.rpartition(".")[2] in _NEVER_LAST
        if word.lower() in _NEVER_LAST or is_initial or is_malayalam_initial:
            return False
        if _LIST_NUMBER.fullmatch(text, 0, stop.start()):
            return False
        is_unclear = bool(_SOMETIMES_LAST.fullmatch(word.lower()))
    if not is_unclear:
        return True
    following = _NEXT_CHARACTER.match(text, stop.end())
    if not following:
        return None
    # After an abbreviation only a capital starts a sentence. After a quotation, എന്ന് carries it on.
    if marks == "." and not closers:
        return following[1].isupper()
    return not (following[1].islower() or following[1] == "എ")


def clause_end(text: str) -> int:
    """The best place to cut a text that is too long: the last clause or word that ends past its first third."""
    for pattern in _CLAUSE_ENDS:
        if ends := [match.end() for match in pattern.finditer(text, len(text) // 3)]:
            return ends[-1]
    return len(text)
