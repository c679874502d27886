"""The few sentences that the gateway speaks in its own words, and what it does to a sentence that is too long."""

import textwrap
from dataclasses import replace

from voicegw.exchange import Piece


def _english(text: str) -> Piece:
    return Piece(text, "en", "english", text)


def _malayalam(text: str) -> Piece:
    return Piece(text, "ml", "malayalam", text)


REST_IS_IN_THE_TEXT = {"en": _english("The rest is in the text."), "ml": _malayalam("ബാക്കി സന്ദേശത്തിൽ വായിക്കാം.")}
PART_IS_IN_THE_TEXT = {
    "en": _english("I could not say this part, but it is in the text."),
    "ml": _malayalam("ഈ ഭാഗം പറയാൻ കഴിഞ്ഞില്ല, സന്ദേശത്തിൽ വായിക്കാം."),
}
SAMPLES = {"en": _english("The train leaves in the morning."), "ml": _malayalam("നാളെ രാവിലെ മഴ പെയ്യും.")}
ONE_OF_EACH_ROUTE = (
    *SAMPLES.values(),
    Piece("ഞാൻ നാളെ വരാം.", "ml", "manglish", "njan naale varaam."),
    Piece("നിങ്ങളുടെ മീറ്റിംഗ് ഓഫീസിൽ ആണ്.", "ml", "mixed", "നിങ്ങളുടെ meeting office-ൽ ആണ്."),
)


def in_language(phrases: dict[str, Piece], language: str) -> Piece:
    return phrases.get(language, phrases["en"])


def join(pieces: list[Piece]) -> Piece:
    """Pieces of one language as a single one."""
    text, source = " ".join(piece.text for piece in pieces), " ".join(piece.source for piece in pieces)
    return replace(pieces[-1], text=text, source=source)


def split(text: str, max_chars: int) -> list[str]:
    """Parts that each have something to say, cut between words wherever possible."""
    parts = [text] if len(text) <= max_chars else textwrap.wrap(text, max_chars, break_on_hyphens=False)
    return [part for part in parts if has_words(part)]


def has_words(text: str) -> bool:
    return any(letter.isalnum() for letter in text)
