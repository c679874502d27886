"""Ranks a chat's turns for a question.

BM25 scores each turn. Talk is unlike documents, though: an answer often shares no word with the question while the
turn before it does. So scores spread to neighbours, and a shortlist is then weighed by its sitting and its speaker.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, bindparam, select

from voicegw.memory.conversations import Conversation
from voicegw.memory.entries import Place
from voicegw.memory.recall import index, vectors
from voicegw.memory.recall.periods import periods_in
from voicegw.memory.recall.terms import WEIGHTS, terms_of, words_of
from voicegw.memory.recall.vectors import Embedded
from voicegw.storage.tables.memory import turns

Scored = tuple[NDArray[np.int64], NDArray[np.float64]]  # seqs and their scores

_SATURATION, _LENGTH_EFFECT = 1.2, 0.5  # BM25's k1 and b
_SPREAD = {-3: 0.15, -2: 0.3, -1: 0.3, 0: 1.0, 1: 0.5, 2: 0.3, 3: 0.15}  # by distance from the turn that matched
_SITTING_SHARE = 0.5  # of the best score in the same sitting
_NAMED_SPEAKER_FACTOR = 2.0
_PERIOD_SCORE = 4.0  # about what one uncommon word earns
_TOLD_WITHIN_S = 7 * 24 * 3600  # events are often told some days after they happen
_MEANING_SCORE = 2.0
_SHORTLIST, _LONGEST_SHORTLIST = 64, 20_000
_MOST_WORDS = 60
_MOST_IN_PERIOD = 1000

_c = turns.c
_DETAILS = select(_c.seq, _c.sitting, _c.speaker, _c.conversation, _c.place).where(
    _c.chat == bindparam("chat"), _c.seq.in_(bindparam("seqs", expanding=True))
)
_IN_PERIOD = select(_c.seq).where(
    _c.chat == bindparam("chat"), _c.time >= bindparam("start"), _c.time < bindparam("end")
)
_SPOKEN_AT = select(_c.time).where(_c.chat == bindparam("chat")).order_by(_c.time.desc()).limit(1)


@dataclass(frozen=True)
class Question:
    text: str
    zone: ZoneInfo
    now: float
    embedded: Embedded | None = None


class Hit(NamedTuple):
    score: float  # about 1 for a turn that matches all of the question that any turn does
    seq: int
    conversation: int
    place: Place


def rank(
    connection: Connection, state: Conversation, question: Question, *, wanted: int, first_seq: int = 0
) -> list[Hit]:
    """Best first, from `first_seq` on; of equals, the newer. The shortlist grows with the number `wanted`."""
    words = _telling_words(question.text)
    by_word = _match_words(connection, state, words)
    by_meaning = _match_meaning(connection, state, question)
    by_period = _total(_match_periods(connection, state, question))
    size = min(max(_SHORTLIST, 3 * wanted), _LONGEST_SHORTLIST)

    def matches(ignored: set[str]) -> list[Scored]:
        return [*(scored for word in words if word not in ignored for scored in by_word[word]), *by_meaning]

    own = _total(parts := matches(set()))
    seeds, scores = _best(own, first_seq, state.turn_count, 4 * size)
    roughly = _total([*((seeds + distance, scores * share) for distance, share in _SPREAD.items()), by_period])
    shortlist, _ = _best(roughly, first_seq, state.turn_count, size)
    if not len(shortlist):
        return []
    if not (rows := connection.execute(_DETAILS, {"chat": state.chat, "seqs": shortlist.tolist()}).all()):
        return []  # the chat was erased a moment ago
    seqs, sittings, speakers, conversations, places = zip(*rows, strict=True)
    names = {speaker: set(words_of(speaker)) & set(words) for speaker in set(speakers) if speaker}
    # People are named mostly by those who talk to them, so a speaker's name is a poor word to match.
    if (named := set().union(*names.values())) and named != set(words):
        own = _total(parts := matches(named))
    final = _in_context(own, np.array(seqs), np.unique(sittings)) + _scores_at(by_period, np.array(seqs))
    final /= sum(scores.max(initial=0) for _, scores in (*parts, by_period)) or 1
    final *= [_NAMED_SPEAKER_FACTOR if names.get(speaker) else 1 for speaker in speakers]
    hits = map(Hit, final.round(9).tolist(), seqs, conversations, places)
    return sorted((hit for hit in hits if hit.score), reverse=True)


def _in_context(own: Scored, seqs: NDArray[np.int64], sitting_starts: NDArray[np.int64]) -> NDArray[np.float64]:
    """Each turn's score, with its shares of its neighbours' and of the best, within its own sitting."""
    sitting = np.searchsorted(sitting_starts, seqs, "right")
    sources = seqs[:, None] - np.array(list(_SPREAD))
    offered = _scores_at(own, sources) * (np.searchsorted(sitting_starts, sources, "right") == sitting[:, None])
    best = np.zeros(len(sitting_starts) + 1)
    np.maximum.at(best, sitting, offered.max(axis=1))
    in_context: NDArray[np.float64] = offered @ np.array(list(_SPREAD.values())) + _SITTING_SHARE * best[sitting]
    return in_context


def _telling_words(text: str) -> list[str]:
    """Of a long message, the start and the end, where a question tends to be."""
    words = [word for word in dict.fromkeys(words_of(text)) if terms_of(word)]
    return words if len(words) <= _MOST_WORDS else words[: _MOST_WORDS // 2] + words[-_MOST_WORDS // 2 :]


def _match_words(connection: Connection, state: Conversation, words: list[str]) -> dict[str, list[Scored]]:
    found = index.look_up(connection, state.chat, {term for word in words for term in terms_of(word)})
    mean_length = max(state.word_count / max(state.indexed_count, 1), 1)
    return {
        word: [
            _bm25(term, found.pop(term), state.indexed_count, mean_length) for term in terms_of(word) if term in found
        ]
        for word in words
    }


def _bm25(term: str, matches: index.Matches, turn_count: int, mean_length: float) -> Scored:
    # On PostgreSQL, more turns may have been indexed since they were counted.
    rarity = math.log(1 + (max(turn_count - matches.turn_count, 0) + 0.5) / (matches.turn_count + 0.5))
    counts = matches.postings["count"].astype(np.float64)
    damping = matches.postings["length"] * (_SATURATION * _LENGTH_EFFECT / mean_length)
    damping += counts + _SATURATION * (1 - _LENGTH_EFFECT)
    return matches.postings["seq"].astype(np.int64), counts * (WEIGHTS[term[0]] * rarity * (_SATURATION + 1)) / damping


def _match_meaning(connection: Connection, state: Conversation, question: Question) -> list[Scored]:
    if not question.embedded:
        return []
    seqs, standing_out = vectors.nearest(connection, state.chat, question.embedded)
    return [(seqs, _MEANING_SCORE * standing_out)]


def _match_periods(connection: Connection, state: Conversation, question: Question) -> list[Scored]:
    def last_spoke() -> float:
        return connection.scalar(_SPOKEN_AT, {"chat": state.chat}) or question.now

    found = []
    for start, end in periods_in(question.text, question.zone, question.now, last_spoke):
        for since, until, share in ((start, end, 1.0), (end, end + _TOLD_WITHIN_S, 0.5)):
            where = {"chat": state.chat, "start": since, "end": until}
            seqs = np.array(
                connection.scalars(_IN_PERIOD.order_by(_c.time).limit(_MOST_IN_PERIOD), where).all(), np.int64
            )
            found.append((seqs, np.full(len(seqs), share * _PERIOD_SCORE)))
    return found


def _total(parts: list[Scored]) -> Scored:
    """Sorted by seq."""
    if not parts:
        return np.empty(0, np.int64), np.empty(0)
    seqs, position = np.unique(np.concatenate([seqs for seqs, _ in parts]), return_inverse=True)
    return seqs, np.bincount(position, np.concatenate([scores for _, scores in parts])).astype(np.float64)


def _best(scored: Scored, start: int, end: int, count: int) -> Scored:
    low, high = np.searchsorted(scored[0], [start, end])
    seqs, scores = scored[0][low:high], scored[1][low:high]
    if len(seqs) <= count:
        return seqs, scores
    kept = np.argpartition(scores + seqs * 1e-12, -count)[-count:]  # ties go to the newer turn
    return seqs[kept], scores[kept]


def _scores_at(scored: Scored, wanted: NDArray[np.int64]) -> NDArray[np.float64]:
    seqs, scores = scored
    if not len(seqs):
        return np.zeros(wanted.shape)
    at = np.searchsorted(seqs, wanted).clip(max=len(seqs) - 1)
    return np.where(seqs[at] == wanted, scores[at], 0.0)
