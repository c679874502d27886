"""The inverted index: for each term, the turns that hold it, packed so that one row serves hundreds of turns."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from itertools import count

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, bindparam, insert, select

from voicegw.exchange import ChatKey
from voicegw.memory import conversations, history
from voicegw.memory.conversations import Conversation
from voicegw.memory.recall.quoting import is_quotation
from voicegw.memory.recall.terms import terms_of, words_of
from voicegw.storage.database import upsert
from voicegw.storage.tables.memory import postings, terms

POSTING = np.dtype([("seq", "<u4"), ("count", "u1"), ("length", "u1")])
Analyse = Callable[[str], tuple[str, ...]]
Postings = NDArray[np.void]

_KEPT_IN_ROW = 32
_MOST_IN_ROW = 160
_READ_BUDGET = 30_000  # postings for one query, which is what keeps its cost flat
_TERMS_A_QUERY = 5000

_ROWS = select(terms.c.term, terms.c.turn_count, terms.c.newest).where(
    terms.c.chat == bindparam("chat"), terms.c.term.in_(bindparam("terms", expanding=True))
)
_BLOCKS = select(postings.c.term, postings.c.block).where(
    postings.c.chat == bindparam("chat"), postings.c.term.in_(bindparam("terms", expanding=True))
)


@dataclass(frozen=True)
class Batch:
    """Postings for the turns that were next to be indexed, up to `end`. Making them takes no lock."""

    state: Conversation
    end: int
    word_count: int
    postings: dict[str, bytes]


@dataclass(frozen=True)
class Matches:
    turn_count: int  # of all turns with the term, though `postings` may hold only the newest
    postings: Postings


def next_batch(connection: Connection, chat: ChatKey, most_chars: int, analyse: Analyse = terms_of) -> Batch | None:
    """None when every turn is indexed."""
    state = conversations.current(connection, chat)
    if not state or state.indexed_count == state.turn_count:
        return None
    numbers: dict[str, int] = defaultdict(count().__next__)
    numbered_words: list[int] = []
    word_counts: list[int] = []
    for turn in history.between(connection, chat, state.indexed_count, state.turn_count):
        words = [] if is_quotation(turn) else words_of(turn.text)
        numbered_words += map(numbers.__getitem__, words)
        word_counts.append(len(words))
        if (most_chars := most_chars - len(turn.text)) <= 0:
            break
    start, end = state.indexed_count, state.indexed_count + len(word_counts)
    packed = _invert(map(analyse, numbers), np.array(numbered_words, np.int64), np.array(word_counts), start)
    return Batch(state, end, len(numbered_words), packed)


def _invert(
    vocabulary: Iterable[tuple[str, ...]], words: NDArray[np.int64], word_counts: NDArray[np.int64], start: int
) -> dict[str, bytes]:
    """`vocabulary` holds each distinct word's terms, and `words` points into it for every word of every turn."""
    numbers: dict[str, int] = defaultdict(count().__next__)
    numbered_terms = [[numbers[term] for term in word_terms] for word_terms in vocabulary]
    if not numbers:
        return {}
    width = max(map(len, numbered_terms))
    terms_by_word = np.array([row + [-1] * (width - len(row)) for row in numbered_terms], np.int64)
    turn_of_word = np.repeat(np.arange(len(word_counts)), word_counts)
    pairs = terms_by_word[words] << 32 | turn_of_word[:, None]
    pairs, counts = np.unique(pairs[pairs >= 0], return_counts=True)
    turn_of_pair = pairs & 0xFFFFFFFF
    packed = np.empty(len(pairs), POSTING)
    packed["seq"], packed["count"] = turn_of_pair + start, counts.clip(max=255)
    packed["length"] = word_counts[turn_of_pair].clip(max=255)
    bounds = (np.searchsorted(pairs, np.arange(len(numbers) + 1) << 32) * POSTING.itemsize).tolist()
    data = packed.tobytes()
    return {term: data[bounds[number] : bounds[number + 1]] for term, number in numbers.items()}


def store(connection: Connection, batch: Batch) -> None:
    """Does nothing if another process stored these turns first, or the chat was erased meanwhile."""
    state = conversations.lock_unless_erased(connection, batch.state)
    if not state or state.indexed_count != batch.state.indexed_count:
        return
    conversations.set_counts(
        connection, state.chat, indexed_count=batch.end, word_count=state.word_count + batch.word_count
    )
    adding = upsert(connection, terms)
    changes = {"turn_count": adding.excluded.turn_count, "newest": adding.excluded.newest}
    adding = adding.on_conflict_do_update(index_elements=["chat", "term"], set_=changes)
    ordered = sorted(batch.postings)
    for at in range(0, len(ordered), _TERMS_A_QUERY):
        some = ordered[at : at + _TERMS_A_QUERY]
        known = _term_rows(connection, state.chat, some)
        rows, blocks = [], []
        for term in some:
            turn_count, newest = known.get(term, (0, b""))
            position = turn_count - len(newest) // POSTING.itemsize
            newest += batch.postings[term]
            turn_count = position + len(newest) // POSTING.itemsize
            if turn_count - position > _MOST_IN_ROW:
                cut = -_KEPT_IN_ROW * POSTING.itemsize
                blocks.append({"chat": state.chat, "term": term, "position": position, "block": newest[:cut]})
                newest = newest[cut:]
            rows.append({"chat": state.chat, "term": term, "turn_count": turn_count, "newest": newest})
        connection.execute(adding, rows)
        if blocks:
            connection.execute(insert(postings), blocks)


def look_up(connection: Connection, chat: ChatKey, wanted: Collection[str]) -> dict[str, Matches]:
    """The rarest terms are read whole. Those too common for the budget give only their newest turns."""
    rows = _term_rows(connection, chat, wanted)
    room, with_blocks = _READ_BUDGET, []
    for term, (turn_count, newest) in sorted(rows.items(), key=lambda row: (row[1][0], row[0])):
        if (room := room - turn_count) >= 0 and turn_count > len(newest) // POSTING.itemsize:
            with_blocks.append(term)
    parts = {term: [newest] for term, (_, newest) in rows.items()}
    if with_blocks:
        for term, block in connection.execute(_BLOCKS, {"chat": chat, "terms": with_blocks}).all():
            parts[term].append(block)
    return {term: Matches(rows[term][0], np.frombuffer(b"".join(parts[term]), POSTING)) for term in sorted(rows)}


def _term_rows(connection: Connection, chat: ChatKey, wanted: Collection[str]) -> dict[str, tuple[int, bytes]]:
    found = connection.execute(_ROWS, {"chat": chat, "terms": list(wanted)}).all()
    return {term: (turn_count, newest) for term, turn_count, newest in found}
