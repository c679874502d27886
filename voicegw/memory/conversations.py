"""A chat's history row and its conversations, which /new begins and /resume returns to."""

import time
from dataclasses import dataclass, fields

from sqlalchemy import ColumnElement, Connection, bindparam, exists, func, insert, select, update

from voicegw.exchange import ChatKey
from voicegw.storage.database import upsert
from voicegw.storage.tables.memory import conversations, histories, turns


@dataclass(frozen=True)
class Conversation:
    """A chat's current conversation, with the counters of its whole history. The tables explain each field."""

    chat: ChatKey
    number: int
    first_seq: int
    window_start: int
    summary: str
    summarised_to: int
    backlog: list[list[int]]
    failures: int
    retry_at: float
    lease_until: float
    created_at: float
    turn_count: int
    indexed_count: int
    word_count: int

    @property
    def row(self) -> ColumnElement[bool]:
        return (conversations.c.chat == self.chat) & (conversations.c.number == self.number)


_COLUMNS = {column.name: column for column in (*histories.c, *conversations.c)}
_CURRENT = select(*(_COLUMNS[field.name] for field in fields(Conversation))).where(
    histories.c.chat == bindparam("chat"),
    conversations.c.chat == histories.c.chat,
    conversations.c.number == histories.c.conversation,
)
_CHANGE = update(histories).where(histories.c.chat == bindparam("changed"))
_LOCK = _CHANGE.values(turn_count=histories.c.turn_count)


def current(connection: Connection, chat: ChatKey) -> Conversation | None:
    row = connection.execute(_CURRENT, {"chat": chat}).first()
    return Conversation(*row) if row else None


def lock(connection: Connection, chat: ChatKey) -> Conversation:
    """Holds other writers of this chat off until the transaction ends. Begins a history if there is none."""
    connection.execute(_LOCK, {"changed": chat})
    if found := current(connection, chat):
        return found
    counters = {"turn_count": 0, "indexed_count": 0, "word_count": 0, "last_fact_id": 0}
    first = upsert(connection, histories).values(chat=chat, created_at=time.time(), conversation=1, **counters)
    if connection.execute(first.on_conflict_do_nothing().returning(histories.c.chat)).first():
        _begin(connection, chat, number=1, first_seq=0)
    return lock(connection, chat)


def lock_unless_erased(connection: Connection, seen: Conversation) -> Conversation | None:
    """For work that was prepared outside the lock. None if /forget has erased that history since."""
    connection.execute(_LOCK, {"changed": seen.chat})
    found = current(connection, seen.chat)
    return found if found and found.created_at == seen.created_at else None


def set_counts(connection: Connection, chat: ChatKey, **counts: int) -> None:
    connection.execute(_CHANGE, {"changed": chat} | counts)


def start_new(connection: Connection, chat: ChatKey) -> None:
    leaving = lock(connection, chat)
    last_number = connection.scalar(select(func.max(conversations.c.number)).where(conversations.c.chat == chat)) or 0
    _begin(connection, chat, last_number + 1, leaving.turn_count)
    _switch(connection, leaving, last_number + 1)


def resume_previous(connection: Connection, chat: ChatKey) -> bool:
    """Returns to the conversation that was left last, passing over empty ones."""
    leaving = lock(connection, chat)
    has_turns = exists().where(turns.c.chat == chat, turns.c.conversation == conversations.c.number)
    others = select(conversations.c.number).where(conversations.c.chat == chat, ~leaving.row, has_turns)
    number = connection.scalar(others.order_by(conversations.c.left_at.desc()).limit(1))
    if number is not None:
        _switch(connection, leaving, number)
    return number is not None


def move_window(connection: Connection, conversation: Conversation, start: int) -> None:
    """Only ever forwards, since a trim and a summary may land in either order."""
    is_behind = conversations.c.window_start < start
    connection.execute(update(conversations).where(conversation.row, is_behind).values(window_start=start))


def _begin(connection: Connection, chat: ChatKey, number: int, first_seq: int) -> None:
    starts = {"first_seq": first_seq, "window_start": first_seq, "summarised_to": first_seq}
    untried = {"summary": "", "backlog": [], "failures": 0, "retry_at": 0, "lease_until": 0}
    connection.execute(insert(conversations), {"chat": chat, "number": number} | starts | untried)


def _switch(connection: Connection, leaving: Conversation, number: int) -> None:
    connection.execute(update(conversations).where(leaving.row).values(left_at=time.time()))
    connection.execute(update(histories).where(histories.c.chat == leaving.chat).values(conversation=number))
