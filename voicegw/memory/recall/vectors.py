"""Stores turns' embeddings as bytes, and finds those nearest a question's."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, select

from voicegw.exchange import ChatKey
from voicegw.memory import conversations, history
from voicegw.memory.conversations import Conversation
from voicegw.memory.entries import StoredTurn
from voicegw.storage.database import upsert
from voicegw.storage.tables.memory import embeddings

_BLOCK = 32  # turns in a row
# Every vector is compared, so only this many of the newest turns are searched by meaning.
NEWEST_TURNS = 20_480

_c = embeddings.c


@dataclass(frozen=True)
class Embedded:
    model: str
    vector: NDArray[np.float32]


@dataclass(frozen=True)
class Pending:
    """The turns that the last block lacks, or those of the next."""

    state: Conversation
    first_seq: int
    stored: bytes
    turns: list[StoredTurn]


def next_pending(connection: Connection, chat: ChatKey, model: str) -> Pending | None:
    if not (state := conversations.current(connection, chat)):
        return None
    blocks = select(_c.first_seq, _c.turn_count, _c.vectors).where(_c.chat == chat, _c.model == model)
    first_seq, count, stored = connection.execute(blocks.order_by(_c.first_seq.desc()).limit(1)).first() or (0, 0, b"")
    start = max(first_seq + count, (state.turn_count - NEWEST_TURNS) // _BLOCK * _BLOCK)
    if start % _BLOCK == 0:
        first_seq, stored = start, b""
    turns = list(history.between(connection, chat, start, first_seq + _BLOCK))
    return Pending(state, first_seq, stored, turns) if turns else None


def store(connection: Connection, model: str, pending: Pending, unit_vectors: NDArray[np.float32]) -> None:
    if not (state := conversations.lock_unless_erased(connection, pending.state)):
        return
    # No component of a unit vector this long comes near 0.5.
    packed = pending.stored + (unit_vectors * 254).round().clip(-127, 127).astype(np.int8).tobytes()
    block = {"turn_count": pending.turns[-1].seq + 1 - pending.first_seq, "vectors": packed}
    adding = upsert(connection, embeddings).values(chat=state.chat, model=model, first_seq=pending.first_seq, **block)
    connection.execute(adding.on_conflict_do_update(index_elements=["chat", "model", "first_seq"], set_=block))


def nearest(connection: Connection, chat: ChatKey, asked: Embedded) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """Turns nearer than most, scored in standard deviations, because each model has its own range of cosines."""
    query = select(_c.first_seq, _c.turn_count, _c.vectors).where(_c.chat == chat, _c.model == asked.model)
    blocks = connection.execute(query.order_by(_c.first_seq.desc()).limit(NEWEST_TURNS // _BLOCK)).all()
    if not blocks:
        return np.empty(0, np.int64), np.empty(0)
    seqs = np.concatenate([np.arange(first_seq, first_seq + count) for first_seq, count, _ in blocks])
    nearness = np.concatenate(
        [np.frombuffer(data, np.int8).reshape(count, -1) @ asked.vector for _, count, data in blocks]
    )
    standing_out = (nearness - nearness.mean()) / (nearness.std() or 1) - 1
    return seqs[standing_out > 0], standing_out[standing_out > 0].astype(np.float64)
