"""Plans a reply's speech while the model is still writing it."""

from dataclasses import replace

from voicegw.exchange import Piece, Route
from voicegw.route.decide import Decision, decide
from voicegw.route.markup import CODE, CODE_BLOCK, LINK, TABLE, MarkupFilter
from voicegw.route.pieces import ExplainedPiece, make_pieces
from voicegw.route.pronunciations import Pronunciations
from voicegw.route.sentences import SentenceSplitter

_MOST_WAITING = 3  # sentences at the start of a reply that wait for a clear one


class Planner:
    """Gives the same pieces however the text is cut into deltas. `as_route` skips the four-way decision."""

    def __init__(self, pronunciations: Pronunciations, as_route: Route | None = None) -> None:
        self._pronunciations = pronunciations
        self._as_route = as_route
        self._splitter = SentenceSplitter()
        self._markup = MarkupFilter()
        self._waiting: list[Decision] = []
        self._neighbour: Route | None = None  # of the last clear sentence
        self._routes: set[Route] = set()
        self._has_malayalam = self._has_latin = False
        self.explained: list[ExplainedPiece] = []

    @property
    def route(self) -> Route:
        """Of the whole reply so far."""
        if self._as_route:
            return self._as_route
        if self._has_malayalam:
            return "mixed" if self._has_latin else "malayalam"
        if "manglish" in self._routes:
            return "manglish"
        return "other" if "other" in self._routes and not self._has_latin else "english"

    def feed(self, delta: str) -> list[Piece]:
        done = len(self.explained)
        for written in self._splitter.feed(delta):
            for sentence in self._markup.plain(written):
                if any(character.isalnum() or character in (LINK, CODE, CODE_BLOCK, TABLE) for character in sentence):
                    self._take(decide(sentence))
        return self._pieces_from(done)

    def finish(self) -> list[Piece]:
        done = len(self.explained)
        self.feed("\n")
        self._release()
        return self._pieces_from(done)

    def _take(self, decision: Decision) -> None:
        if self._as_route:
            self._speak(self._forced(decision, self._as_route))
            return
        if not decision.follows_neighbours and decision.route != "other":
            self._neighbour = decision.route
        self._waiting.append(decision)
        if self._neighbour or not decision.follows_neighbours or len(self._waiting) >= _MOST_WAITING:
            self._release()

    def _release(self) -> None:
        # With no clear sentence to follow, the unsure ones are judged together.
        neighbour = self._neighbour or ("manglish" if sum(each.odds for each in self._waiting) > 0 else "english")
        for decision in self._waiting:
            self._speak(_following(decision, neighbour) if decision.follows_neighbours else decision)
        self._waiting = []

    def _speak(self, decision: Decision) -> None:
        self._routes.add(decision.route)
        self._has_malayalam |= decision.has_malayalam
        self._has_latin |= decision.has_latin
        self.explained += make_pieces(decision, self._pronunciations)

    @staticmethod
    def _forced(decision: Decision, route: Route) -> Decision:
        return decision if "other" in (route, decision.route) else replace(decision, route=route, reason="as asked")

    def _pieces_from(self, start: int) -> list[Piece]:
        return [each.piece for each in self.explained[start:]]


def _following(decision: Decision, neighbour: Route) -> Decision:
    route = neighbour
    if neighbour in ("malayalam", "mixed"):
        route = "mixed" if decision.has_latin else "malayalam"
    if route == decision.route:
        return decision
    return replace(decision, route=route, reason=f"{decision.reason}; short or doubtful, so it follows its neighbours")
