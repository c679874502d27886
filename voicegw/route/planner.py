"""Plans a reply's speech while the model is still writing it."""

import re

from voicegw.exchange import Piece, Route


class Planner:
    def __init__(self) -> None:
        self._text = ""
        self.route: Route = "english"

    def feed(self, delta: str) -> list[Piece]:
        *sentences, self._text = re.split(r"(?<=[.!?])\s|\n", self._text + delta)
        return [self._piece(sentence.strip()) for sentence in sentences if re.search(r"\w", sentence)]

    def finish(self) -> list[Piece]:
        return self.feed("\n")

    def _piece(self, text: str) -> Piece:
        if re.search("[\u0d00-\u0d7f]", text):
            self.route = "malayalam"
            return Piece(text, "ml", "malayalam", text)
        return Piece(text, "en", "english", text)
