"""Decides which turns to summarise next, and commits the result.

A lease in the conversation's row lets one process at a time do so. It covers a fixed range of turns, so turns that
arrive meanwhile never void a summary.
"""

import time
from dataclasses import asdict, dataclass
from typing import Literal
from zoneinfo import ZoneInfo

from sqlalchemy import ColumnElement, Connection, delete, func, insert, select, update

from voicegw.exchange import ChatKey
from voicegw.memory import conversations as chats
from voicegw.memory import window
from voicegw.memory.budget import Budget
from voicegw.memory.conversations import Conversation
from voicegw.memory.window import Exchange
from voicegw.storage.tables.memory import compressions, conversations

Outcome = Literal["ok", "timeout", "error", "empty", "no_gain"]

_FIRST_WAIT_S, _LONGEST_WAIT_S = 5, 15 * 60
_DAY_S = 24 * 3600
_RECORDS_KEPT_S = 90 * _DAY_S


@dataclass(frozen=True)
class Compression:
    time: float
    duration_s: float
    outcome: Outcome
    tokens_before: int
    tokens_after: int
    tokens_used: int
    model: str


@dataclass(frozen=True)
class Job:
    """Turns from `start` to `end` await a summary; the newest of them that fit one call are in `exchanges`."""

    conversation: Conversation
    start: int
    end: int
    exchanges: list[Exchange]  # oldest first
    is_backlog: bool
    zone: ZoneInfo


def due_range(
    connection: Connection, conversation: Conversation, budget: Budget, *, is_forced: bool
) -> tuple[int, int] | None:
    """The turns since the last summary, less the recent ones, once there are enough or a trim has dropped some."""
    start = conversation.summarised_to
    pending = window.exchanges_backwards(connection, conversation, start, conversation.turn_count, budget)
    newest, has_more = window.take(pending, budget.compress_at)
    if not (has_more or is_forced or conversation.window_start > start):
        return None
    kept, has_older = window.take(newest, budget.recent // 3 if is_forced else budget.recent)
    if kept and (has_older or has_more):
        return start, max(kept[-1].start, conversation.window_start)
    return None


def backlog_tokens_today(connection: Connection) -> int:
    today = (compressions.c.time > time.time() - _DAY_S) & compressions.c.is_backlog
    return connection.scalar(select(func.sum(compressions.c.tokens_used)).where(today)) or 0


def claim(connection: Connection, job: Job, lease: str, lease_s: float) -> bool:
    """False if another process got there first."""
    seen, c = job.conversation, conversations.c
    if not chats.lock_unless_erased(connection, seen):
        return False
    # Every commit moves `retry_at`, so it also shows that the job is still up to date.
    is_free = (c.lease_until <= time.time()) & (c.retry_at == seen.retry_at)
    taking = update(conversations).where(seen.row, is_free)
    return bool(connection.execute(taking.values(lease_holder=lease, lease_until=time.time() + lease_s)).rowcount)


def give_up(connection: Connection, job: Job, lease: str) -> None:
    connection.execute(update(conversations).where(_held(job, lease)).values(lease_holder=None, lease_until=0))


def commit(connection: Connection, job: Job, lease: str, result: Compression, summary: str) -> None:
    """Does nothing if the lease has passed on, or the chat was erased."""
    seen, now = job.conversation, time.time()
    changes: dict[str, object]
    if result.outcome == "ok":
        backlog = seen.backlog[:-1] if job.is_backlog else seen.backlog
        left = [job.start, job.exchanges[0].start]
        changes = {"summary": summary, "backlog": [*backlog, left] if left[0] < left[1] else backlog}
        changes |= {"summarised_to": max(seen.summarised_to, job.end), "failures": 0, "retry_at": now}
    else:
        wait_s = min(_FIRST_WAIT_S * 2 ** min(seen.failures, 16), _LONGEST_WAIT_S)
        changes = {"failures": seen.failures + 1, "retry_at": now + wait_s}
    releasing = update(conversations).where(_held(job, lease)).values(lease_holder=None, lease_until=0, **changes)
    if not connection.execute(releasing).rowcount:
        return
    if result.outcome == "ok":
        chats.move_window(connection, seen, job.end)
    connection.execute(insert(compressions).values(chat=seen.chat, is_backlog=job.is_backlog, **asdict(result)))
    is_old = compressions.c.time < now - _RECORDS_KEPT_S
    connection.execute(delete(compressions).where(compressions.c.chat == seen.chat, is_old))


def last_compression(connection: Connection, chat: ChatKey) -> Compression | None:
    columns = select(*(compressions.c[name] for name in Compression.__annotations__))
    row = connection.execute(columns.where(compressions.c.chat == chat).order_by(compressions.c.time.desc()).limit(1))
    return next((Compression(*found) for found in row), None)


def _held(job: Job, lease: str) -> ColumnElement[bool]:
    return job.conversation.row & (conversations.c.lease_holder == lease)
