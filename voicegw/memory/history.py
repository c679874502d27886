"""Stores turns and reads them back. A stored turn's words never change."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple
from typing import Any

from sqlalchemy import Connection, bindparam, insert, select, update

from voicegw.exchange import ChatKey
from voicegw.memory import conversations
from voicegw.memory.conversations import Conversation
from voicegw.memory.entries import Entry, Place, StoredTurn, storable
from voicegw.providers.chat.interface import ToolCall
from voicegw.storage.tables.memory import turns

_SITTING_GAP_S = 30 * 60
_LONGEST_SITTING = 64  # turns; talk that never pauses still changes its subject
_PAGE = 100
_STREAMED_ROWS = 5000

_c = turns.c
_IN_CHAT = _c.chat == bindparam("chat")
_TURNS = select(_c.role, _c.text, _c.time, _c.speaker, _c.tool_calls, _c.tool_call_id, _c.source_id, _c.seq)
_BETWEEN = _TURNS.where(_IN_CHAT, _c.seq >= bindparam("start"), _c.seq < bindparam("end"))
_THREAD = _BETWEEN.where(_c.conversation == bindparam("number"), _c.place == "thread").limit(bindparam("limit"))
_THREAD_FORWARDS, _THREAD_BACKWARDS = _THREAD.order_by(_c.seq), _THREAD.order_by(_c.seq.desc())
_BY_SEQ = _TURNS.where(_IN_CHAT, _c.seq.in_(bindparam("seqs", expanding=True)))
_ANY_ARCHIVED = select(_c.seq).where(_IN_CHAT, _c.conversation == bindparam("number"), _c.place == "archive").limit(1)
_BY_KEY = select(_c.seq).where(_IN_CHAT, _c.key == bindparam("key"))
_LAST = select(_c.time, _c.sitting).where(_IN_CHAT, _c.seq == bindparam("seq"))
_INSERT = insert(turns)


def record(connection: Connection, chat: ChatKey, key: str, entries: Sequence[Entry]) -> None:
    conversation = conversations.lock(connection, chat)
    if entries and connection.scalar(_BY_KEY, {"chat": chat, "key": key}) is None:
        append(connection, conversation, entries, "thread", key)


def append(
    connection: Connection, locked: Conversation, entries: Sequence[Entry], place: Place, key: str | None = None
) -> None:
    chat, start = locked.chat, locked.turn_count
    last_time, sitting = connection.execute(_LAST, {"chat": chat, "seq": start - 1}).first() or (0.0, start)
    rows = []
    for seq, entry in enumerate(entries, start):
        if abs(entry.time - last_time) > _SITTING_GAP_S or seq - sitting >= _LONGEST_SITTING:
            sitting = seq
        last_time = entry.time
        rows.append(
            {
                "chat": chat,
                "seq": seq,
                "conversation": locked.number,
                "place": place,
                "sitting": sitting,
                "role": entry.role,
                "time": entry.time,
                "speaker": entry.speaker and storable(entry.speaker),
                "key": key if seq == start else None,
                "source_id": storable(entry.source_id) if isinstance(entry.source_id, str) else entry.source_id,
                "tool_call_id": entry.tool_call_id and storable(entry.tool_call_id),
                "tool_calls": [list(map(storable, astuple(call))) for call in entry.tool_calls] or None,
                "text": storable(entry.text),
            }
        )
    connection.execute(_INSERT, rows)
    conversations.set_counts(connection, chat, turn_count=start + len(rows))


def retract_last(connection: Connection, chat: ChatKey) -> Entry | None:
    conversation = conversations.lock(connection, chat)
    newest_first = thread_backwards(connection, conversation, conversation.first_seq, conversation.turn_count)
    asked = next((turn for turn in newest_first if turn.role == "user"), None)
    if asked is None:
        return None
    in_thread = (_c.chat == chat) & (_c.conversation == conversation.number) & (_c.place == "thread")
    connection.execute(update(turns).where(in_thread, _c.seq >= asked.seq).values(place="retracted"))
    return Entry("user", asked.text, asked.time, asked.speaker)


def thread_backwards(connection: Connection, conversation: Conversation, start: int, end: int) -> Iterator[StoredTurn]:
    """Reads a page at a time, so a caller that stops early pays nothing for a long history."""
    while True:
        where = {"chat": conversation.chat, "number": conversation.number, "start": start, "end": end}
        page = connection.execute(_THREAD_BACKWARDS, where | {"limit": _PAGE}).all()
        yield from map(_stored, page)
        if len(page) < _PAGE:
            return
        end = page[-1].seq


def thread_start(connection: Connection, conversation: Conversation, end: int, limit: int) -> list[StoredTurn]:
    where = {"chat": conversation.chat, "number": conversation.number, "start": 0, "end": end}
    return list(map(_stored, connection.execute(_THREAD_FORWARDS, where | {"limit": limit})))


def has_archive(connection: Connection, conversation: Conversation) -> bool:
    return connection.scalar(_ANY_ARCHIVED, {"chat": conversation.chat, "number": conversation.number}) is not None


def between(connection: Connection, chat: ChatKey, start: int, end: int) -> Iterator[StoredTurn]:
    """Turns of every conversation and place, in order, streamed."""
    query = _BETWEEN.order_by(_c.seq).execution_options(yield_per=_STREAMED_ROWS)
    with connection.execute(query, {"chat": chat, "start": start, "end": end}) as rows:
        yield from map(_stored, rows)


def by_seq(connection: Connection, chat: ChatKey, seqs: Iterable[int]) -> list[StoredTurn]:
    """In the order asked for."""
    order = {seq: position for position, seq in enumerate(seqs)}
    found = map(_stored, connection.execute(_BY_SEQ, {"chat": chat, "seqs": list(order)}))
    return sorted(found, key=lambda turn: order[turn.seq])


def _stored(row: Sequence[Any]) -> StoredTurn:
    role, text, time, speaker, calls, call_id, source_id, seq = row
    tool_calls = tuple(ToolCall(*call) for call in calls) if calls else ()
    return StoredTurn(role, text, time, speaker, tool_calls, call_id, source_id, seq=seq)
