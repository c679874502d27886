"""The two ways that old turns come back: searched for, or unasked in a prompt."""

import time
from dataclasses import dataclass

from sqlalchemy import Connection

from voicegw.config import Config
from voicegw.exchange import ChatKey
from voicegw.memory import conversations, history
from voicegw.memory.conversations import Conversation
from voicegw.memory.entries import StoredTurn
from voicegw.memory.recall.quoting import is_quotation, quote
from voicegw.memory.recall.ranking import Question, rank
from voicegw.memory.recall.vectors import Embedded
from voicegw.storage.settings import read_settings

_TOKENS_A_TURN = 30  # about the least that a quoted turn takes
# Recalled text is the one part of a prompt that no cache serves, so weak matches stay out.
# A short question is the likeliest to need it, and gets the benefit of the doubt.
_LEAST_SCORE, _LEAST_SCORE_FOR_QUESTION = 0.85, 0.45
_SHORT_QUESTION_WORDS = 20
_SHARE_OF_BEST = 0.4


@dataclass(frozen=True)
class Finder:
    config: Config
    chat: ChatKey
    text: str
    embedded: Embedded | None

    def search(self, connection: Connection, limit: int) -> list[StoredTurn]:
        """Across all of the chat's conversations, best first."""
        if not (state := conversations.current(connection, self.chat)):
            return []
        hits = rank(connection, state, self._question(connection), wanted=limit)
        # Twice as many, because a score may have spread to a tool call, which has no text.
        return self._turns(connection, [hit.seq for hit in hits[: 2 * limit]])[:limit]

    def search_and_quote(self, connection: Connection, tokens: int) -> str:
        found = self.search(connection, tokens // _TOKENS_A_TURN)
        return quote(found, self.text, self._question(connection).zone, tokens)

    def for_prompt(self, connection: Connection, state: Conversation, shown_from: int, tokens: int) -> str:
        """Only from this conversation, and only what the prompt does not show already."""
        if shown_from == state.first_seq and not history.has_archive(connection, state):
            return ""
        question = self._question(connection)
        hits = rank(connection, state, question, wanted=tokens // _TOKENS_A_TURN, first_seq=state.first_seq)
        hits = [hit for hit in hits if hit.conversation == state.number and hit.place != "retracted"]
        is_question = "?" in self.text and len(self.text.split()) <= _SHORT_QUESTION_WORDS
        best = hits[0].score if hits else 0
        least = max(_LEAST_SCORE_FOR_QUESTION if is_question else _LEAST_SCORE, _SHARE_OF_BEST * best)
        strong = [hit.seq for hit in hits if hit.score >= least and (hit.seq < shown_from or hit.place == "archive")]
        return quote(self._turns(connection, strong[: tokens // _TOKENS_A_TURN]), self.text, question.zone, tokens)

    def _question(self, connection: Connection) -> Question:
        return Question(self.text, self.config.zone(read_settings(connection, self.chat)), time.time(), self.embedded)

    def _turns(self, connection: Connection, seqs: list[int]) -> list[StoredTurn]:
        found = history.by_seq(connection, self.chat, seqs) if seqs else []
        return [turn for turn in found if turn.text.strip() and not is_quotation(turn)]
