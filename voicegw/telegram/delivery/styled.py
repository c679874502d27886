"""Text with its styles kept beside it, as Telegram's entities are. No character in it can act as markup."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import regex

MESSAGE_LIMIT = 4096  # UTF-16 units, which is safe however Telegram counts

_BREAKS = [regex.compile(pattern, regex.REVERSE) for pattern in (r"\n\n", r"\n", r"[.!?।] ", r" ")]
# A virama binds the next consonant into the same cluster.
_CLUSTER = regex.compile(r"\X(?:(?<=\p{ccc=Virama}\u200d?)(?=\p{L})\X)*")


@dataclass(frozen=True)
class Span:
    kind: str  # an entity type, such as "bold"
    start: int
    end: int
    detail: str | None = None  # a link's address or a code block's language


@dataclass(frozen=True)
class Styled:
    text: str = ""
    spans: tuple[Span, ...] = ()

    @classmethod
    def all(cls, kind: str, text: str) -> "Styled":
        return cls(text, (Span(kind, 0, len(text)),))

    def __add__(self, other: "Styled") -> "Styled":
        shift = len(self.text)
        moved = (replace(span, start=span.start + shift, end=span.end + shift) for span in other.spans)
        return Styled(self.text + other.text, (*self.spans, *moved))

    def cut(self, start: int, end: int) -> "Styled":
        spans = (replace(s, start=max(s.start, start) - start, end=min(s.end, end) - start) for s in self.spans)
        return Styled(self.text[start:end], tuple(span for span in spans if span.start < span.end))

    def messages(self, limit: int = MESSAGE_LIMIT) -> Iterator["Styled"]:
        """Parts that each fit one message, cut at the best break in the second half of the room."""
        start = 0
        while start < len(self.text):
            end = _end_of_part(self.text, start, limit)
            if kept := len(self.text[start:end].rstrip()):
                yield self.cut(start, start + kept)
            start = end


def utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def _end_of_part(text: str, start: int, limit: int) -> int:
    room = len(text[start : start + limit].encode("utf-16-le")[: 2 * limit].decode("utf-16-le", "ignore"))
    end = start + room
    if end == len(text):
        return end
    for pattern in _BREAKS:
        if found := pattern.search(text, start + room // 2, end):
            return found.end()
    cluster_ends = (cluster.end() for cluster in _CLUSTER.finditer(text, start, end + 1))
    return max((at for at in cluster_ends if at <= end), default=end)
