"""The way in to routing."""

from dataclasses import dataclass
from pathlib import Path

from voicegw.exchange import Piece, Route
from voicegw.route.pieces import ExplainedPiece
from voicegw.route.planner import Planner
from voicegw.route.pronunciations import PronunciationFile


@dataclass(frozen=True)
class SpeechPlan:
    explained: tuple[ExplainedPiece, ...]
    route: Route

    @property
    def pieces(self) -> tuple[Piece, ...]:
        return tuple(each.piece for each in self.explained)

    @property
    def spoken(self) -> str:
        return " ".join(piece.text for piece in self.pieces)


class Router:
    def __init__(self, pronunciations: Path) -> None:
        self._file = PronunciationFile(pronunciations)

    def warm(self) -> None:
        """Blocks while the tables are mapped and the patterns compiled. The taggers wait for an unknown word."""
        self.plan("This is ready. Njan 10 manikku office-il varam.")

    def stream(self, as_route: Route | None = None) -> Planner:
        return Planner(self._file.current(), as_route)

    def plan(self, text: str, as_route: Route | None = None) -> SpeechPlan:
        planner = self.stream(as_route)
        planner.feed(text)
        planner.finish()
        return SpeechPlan(tuple(planner.explained), planner.route)

    def set_pronunciation(self, word: str, spelling: str) -> None:
        self._file.set(word, spelling)

    def pronunciation_problems(self) -> list[str]:
        """Why lines of the pronunciation file, or all of it, are ignored."""
        return self._file.current().problems
