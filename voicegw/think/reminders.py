"""Queries on reminders."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from sqlalchemy import Connection, Row, delete, func, insert, select, update

from voicegw.exchange import ChatKey
from voicegw.storage.tables.tools import reminders
from voicegw.think import wording
from voicegw.think.schedule import Repeat

_TAKEN_AT_ONCE = 200  # keeps the transaction short; the rest are still due


@dataclass(frozen=True)
class Reminder:
    id: int
    chat: ChatKey
    user_id: int | None
    text: str
    due_at: float
    repeat: str | None  # such as "every day" or "every 8 hours"


_IN_ORDER = select(reminders).order_by(reminders.c.due_at, reminders.c.id)


def _reminder(row: Row[Any]) -> Reminder:
    return Reminder(*(getattr(row, field.name) for field in fields(Reminder)))


def describe(reminder: Reminder, zone: ZoneInfo, language: str | None = None) -> str:
    return wording.occasion(reminder.text, reminder.due_at, reminder.repeat, zone, language)


def add_reminder(
    connection: Connection,
    chat: ChatKey,
    user_id: int | None,
    *,
    text: str,
    due_at: float,
    repeat: str | None,
    first_local: str,
) -> int:
    added = insert(reminders).values(
        chat=chat, user_id=user_id, text=text, due_at=due_at, repeat=repeat, first_local=first_local
    )
    return int(connection.execute(added.returning(reminders.c.id)).scalar_one())


def list_reminders(connection: Connection, chat: ChatKey) -> list[Reminder]:
    return [_reminder(row) for row in connection.execute(_IN_ORDER.where(reminders.c.chat == chat))]


def cancel_reminder(connection: Connection, chat: ChatKey, id: int) -> bool:
    return bool(connection.execute(delete(reminders).where(reminders.c.chat == chat, reminders.c.id == id)).rowcount)


def cancel_for_user(connection: Connection, user_id: int) -> None:
    connection.execute(delete(reminders).where(reminders.c.user_id == user_id))


def next_due_at(connection: Connection) -> float | None:
    soonest: float | None = connection.scalar(select(func.min(reminders.c.due_at)))
    return soonest


def take_due(connection: Connection, now: float, zone_of: Callable[[ChatKey], ZoneInfo]) -> list[Reminder]:
    """Deletes or advances what is due, for one caller only. A repeat that was missed many times comes once."""
    due = _IN_ORDER.where(reminders.c.due_at <= now).limit(_TAKEN_AT_ONCE).with_for_update(skip_locked=True)
    rows = connection.execute(due).all()
    for row in rows:
        if row.repeat:
            _advance(connection, row, now, zone_of(row.chat))
        else:
            cancel_reminder(connection, row.chat, row.id)
    return [_reminder(row) for row in rows]


def follow_zone(connection: Connection, chat: ChatKey, zone: ZoneInfo, now: float) -> None:
    """Moves a chat's repeats to the same wall time in its new zone. Other reminders keep their instant."""
    waiting = _IN_ORDER.where(reminders.c.chat == chat, reminders.c.due_at > now).with_for_update()
    for row in connection.execute(waiting).all():
        if row.repeat and Repeat.parse(row.repeat).keeps_wall_time:
            _advance(connection, row, now, zone)


def _advance(connection: Connection, row: Row[Any], now: float, zone: ZoneInfo) -> None:
    repeat = Repeat.parse(row.repeat)
    if repeat.keeps_wall_time:
        first = datetime.fromisoformat(row.first_local).replace(tzinfo=zone)
    else:
        first = datetime.fromtimestamp(row.due_at, zone)
    connection.execute(update(reminders).where(reminders.c.id == row.id).values(due_at=repeat.next_after(now, first)))
