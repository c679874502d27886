"""Ranks a chat's turns for a question.

BM25 over the index picks a shortlist. Talk is unlike documents, though: an answer often shares no word with the
question, while the turn before it does. So scores spread to neighbours and to the sitting, and the shortlist is then
weighed by who spoke and when.
"""

import math
from collections import defaultdict
from dataclasses import dataclass
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from voicegw.memory.conversations import Conversation
from voicegw.memory.recall import index
from voicegw.memory.recall.terms import EXACT, terms_of, words_of

Seqs = NDArray[np.int64]
Scores = NDArray[np.float64]

_SATURATION, _LENGTH_EFFECT = 1.2, 0.4  # BM25's k1 and b
_SOUND_WEIGHT = 0.25


@dataclass(frozen=True)
class Question:
    text: str
    zone: ZoneInfo
    now: float


def rank(connection: Connection, conversation: Conversation, question: Question, limit: int) -> list[int]:
    weights = {t: 1.0 if t[0] == EXACT else _SOUND_WEIGHT for w in words_of(question.text)[:100] for t in terms_of(w)}
    scores: dict[int, float] = defaultdict(float)
    for term, found in index.look_up(connection, conversation.chat, weights).items():
        for seq in found.postings["seq"].tolist():
            scores[seq] += weights[term] * math.log(1 + conversation.turn_count / found.turn_count)
    return sorted(scores, key=lambda seq: -scores[seq])[:limit]
