"""The way in to routing."""

from dataclasses import dataclass
from pathlib import Path

from voicegw.exchange import Piece, Route
from voicegw.route.planner import Planner


@dataclass(frozen=True)
class SpeechPlan:
    pieces: tuple[Piece, ...]
    route: Route

    @property
    def spoken(self) -> str:
        return " ".join(piece.text for piece in self.pieces)


class Router:
    def __init__(self, pronunciations: Path) -> None:
        self._pronunciations = pronunciations

    def warm(self) -> None:
        self.plan("Hello.")

    def stream(self) -> Planner:
        return Planner()

    def plan(self, text: str, as_route: Route | None = None) -> SpeechPlan:
        planner = self.stream()
        return SpeechPlan((*planner.feed(text), *planner.finish()), as_route or planner.route)

    def set_pronunciation(self, word: str, spelling: str) -> None:
        with self._pronunciations.open("a", encoding="utf-8") as file:
            file.write(f"{word} = {spelling}\n")
