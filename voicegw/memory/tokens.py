"""Estimates tokens without a tokenizer, and cuts text down to a number of them."""

import json
import math
import string
from collections.abc import Sequence

from voicegw.exchange import Json

CLIP_MARK = "\n[... clipped; the whole text is kept for recall ...]\n"


def _quarters(byte: int) -> int:
    """What one byte of UTF-8 costs, in quarters of a token. A character is charged on its first byte."""
    if byte < 0x80:
        return 1 if chr(byte) in string.ascii_letters + " " else 3
    if byte < 0xC0:
        return 0
    if byte <= 0xE0:  # accented Latin, Cyrillic, Arabic, and the Indic scripts with Malayalam
        return 2
    return 4 if byte < 0xF0 else 8  # Chinese and symbols; emoji


_QUARTERS = bytes(map(_quarters, range(256)))
_PRICES = set(_QUARTERS) - {0}


def estimate(text: str) -> int:
    priced = text.encode(errors="replace").translate(_QUARTERS)
    return math.ceil(sum(price * priced.count(price) for price in _PRICES) / 4)


def schema_tokens(tools: Sequence[Json]) -> int:
    # Servers rewrite schemas without most of JSON's punctuation, which `estimate` would charge dearly for.
    return len(json.dumps(tools)) * 2 // 7 if tools else 0


def clip(text: str, tokens: int) -> str:
    """Keeps the head and the tail, within `tokens`."""
    if len(text) <= 4 * tokens and estimate(text) <= tokens:
        return text
    mark = CLIP_MARK if tokens > 4 * estimate(CLIP_MARK) else "..."
    room = tokens - estimate(mark)
    if room <= 0:
        return ""
    tail_room = room // 3
    tail = head(text[: -4 * tail_room - 1 : -1], tail_room)[::-1]
    return head(text, room - tail_room) + mark + tail


def head(text: str, tokens: int) -> str:
    """The start of the text, within `tokens`."""
    text = text[: 4 * tokens]
    while (cost := estimate(text)) > tokens:
        text = text[: len(text) * tokens // cost]
    return text
