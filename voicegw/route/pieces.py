"""Turns a routed sentence into pieces, each short enough and in a script that its voice can read."""

from collections.abc import Iterator
from dataclasses import dataclass

from voicegw.exchange import Piece, Route
from voicegw.route.decide import Decision
from voicegw.route.markup import describe
from voicegw.route.pronunciations import Pronunciations
from voicegw.route.scripts import FOREIGN_RUN, MALAYALAM_RUN, fold, indic_to_malayalam, language_of
from voicegw.route.sentences import clause_end

LONGEST_PIECE_CHARS = 300

# The log odds that a Latin word is Malayalam, before a look at the word itself.
_BIAS_IN_MANGLISH, _BIAS_IN_MIXED, _BIAS_IN_ENGLISH = 1.0, -2.5, -4.0


@dataclass(frozen=True)
class ExplainedPiece:
    piece: Piece
    reason: str
    words: tuple[tuple[str, str, str], ...] = ()  # as written, as spoken, and why


def make_pieces(decision: Decision, pronunciations: Pronunciations) -> Iterator[ExplainedPiece]:
    for source, language in _stretches(decision, pronunciations):
        yield from _bounded(source, language, decision, pronunciations)


def _stretches(decision: Decision, pronunciations: Pronunciations) -> Iterator[tuple[str, str]]:
    """The sentence's text by language. A quotation in a script that the main voice cannot read gets its own voice."""
    text = decision.sentence
    if decision.route == "other":
        yield text, language_of(text, pronunciations.script_languages)
        return
    language = "en" if decision.route == "english" else "ml"
    if language == "ml":
        text = indic_to_malayalam(text)
    quoted = [(run.span(), language_of(run[0], pronunciations.script_languages)) for run in FOREIGN_RUN.finditer(text)]
    if language == "en":
        quoted += [(run.span(), "ml") for run in MALAYALAM_RUN.finditer(text)]
    position = 0
    for (start, end), quoted_language in sorted(quoted):
        yield text[position:start].rstrip("\"“'‘("), language
        yield text[start:end], quoted_language
        position = len(text) - len(text[end:].lstrip("\"”'’),.!?"))
    yield text[position:], language


def _bounded(
    source: str, language: str, decision: Decision, pronunciations: Pronunciations
) -> Iterator[ExplainedPiece]:
    source = source.strip()
    explained = _piece(source, language, decision, pronunciations) if len(source) <= LONGEST_PIECE_CHARS else None
    # Digits grow into many letters, so a short source can still be too long to say.
    if explained is None or len(explained.piece.text) > LONGEST_PIECE_CHARS:
        cut = clause_end(source[: min(LONGEST_PIECE_CHARS, len(source) * 2 // 3 + 1)])
        if cut < len(source):
            yield from _bounded(source[:cut], language, decision, pronunciations)
            yield from _bounded(source[cut:], language, decision, pronunciations)
            return
    if explained and any(character.isalnum() for character in explained.piece.text):
        yield explained


def _piece(source: str, language: str, decision: Decision, pronunciations: Pronunciations) -> ExplainedPiece:
    source = describe(source, language)
    if language != "ml":
        route: Route = "english" if language == "en" else "other"
        return ExplainedPiece(
            Piece(pronunciations.respellings.replace(source), language, route, source), decision.reason
        )

    from voicegw.route.conversion.convert import convert, spoken_text  # an English reply never loads this

    text = fold(pronunciations.respellings.replace(source, unless_in=pronunciations.in_malayalam))
    words = convert(text, pronunciations, _bias(decision))
    route = "malayalam" if decision.route == "english" else decision.route
    reasons = tuple((word.written, word.spoken, word.reason) for word in words if word.reason)
    return ExplainedPiece(Piece(spoken_text(words), "ml", route, source), decision.reason, reasons)


def _bias(decision: Decision) -> float:
    if decision.route == "manglish":
        return _BIAS_IN_MANGLISH
    return _BIAS_IN_MIXED if decision.has_malayalam or decision.odds > 0 else _BIAS_IN_ENGLISH
