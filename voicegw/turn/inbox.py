"""The inbox's queries. A turn waits here from before its message is acknowledged until it is answered."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import Connection, bindparam, delete, func, select, update

from voicegw.exchange import ChatKey, Json
from voicegw.storage.database import upsert
from voicegw.storage.tables.inbox import inbox, steps
from voicegw.turn.journal import SEND

# "answered" is a finished question and "done" anything else. A failed turn keeps its steps, for a retry.
Ending = Literal["answered", "done", "failed"]
Guard = Callable[[Connection], bool]  # asked inside a claim's transaction: is the lane still this process's?

KEPT_S = 7 * 86_400  # Telegram may deliver an update again for a day; the rest is for /retry

_IS_WAITING = inbox.c.state == "waiting"
_IS_HELD = (inbox.c.id == bindparam("turn_id")) & (inbox.c.holder == bindparam("held_by")) & _IS_WAITING
_HEAD = select(inbox).where(_IS_WAITING, inbox.c.lane == bindparam("lane")).order_by(inbox.c.id).limit(1)
_TAKE = update(inbox).where(inbox.c.id == bindparam("turn_id"), _IS_WAITING)
_STEPS = select(steps.c.name, steps.c.result).where(steps.c.turn_id == bindparam("turn_id"))
_DROP_STEPS = delete(steps).where(steps.c.turn_id == bindparam("turn_id"))
_UPDATE_HELD = update(inbox).where(_IS_HELD)
_CHECK_HELD = select(inbox.c.id).where(_IS_HELD)
_BACKLOG = select(func.count()).where(_IS_WAITING, inbox.c.lane == bindparam("lane"))


@dataclass(frozen=True)
class Claim:
    id: int
    key: str
    chat: ChatKey
    payload: Json
    received_at: float
    attempts: int  # runs since it last finished a step, this one included
    holder: str
    done: dict[str, Any]

    @property
    def held(self) -> Json:
        return {"turn_id": self.id, "held_by": self.holder}


def add(connection: Connection, key: str, chat: ChatKey, lane: str, payload: Json | None) -> bool:
    """False if the key is known. With no payload, it only marks the key as seen."""
    row = {"key": key, "chat": chat, "lane": lane, "payload": payload, "received_at": time.time(), "attempts": 0}
    statement = upsert(connection, inbox).on_conflict_do_nothing().returning(inbox.c.id)
    return connection.scalar(statement, row | {"state": "waiting" if payload else "done"}) is not None


def backlog(connection: Connection, lane: str) -> int:
    return connection.scalar(_BACKLOG, {"lane": lane}) or 0


def count_since(connection: Connection, lane: str, since: float) -> int:
    """Waiting or done. The states are named so that the index serves the query."""
    recent = inbox.c.state.in_(["waiting", "done"]) & (inbox.c.lane == lane) & (inbox.c.received_at > since)
    return connection.scalar(select(func.count()).where(recent)) or 0


def waiting_lanes(connection: Connection) -> list[str]:
    oldest_first = select(inbox.c.lane).where(_IS_WAITING).group_by(inbox.c.lane).order_by(func.min(inbox.c.id))
    return list(connection.scalars(oldest_first))


def unshared(_: Connection) -> bool:
    """The guard of a process that has the data to itself."""
    return True


def claim(connection: Connection, lane: str, holder: str, is_ours: Guard = unshared) -> Claim | None:
    """Takes the lane's oldest turn, from an earlier holder too, who can then neither checkpoint nor send."""
    if not is_ours(connection):
        return None
    while row := connection.execute(_HEAD, {"lane": lane}).first():
        if connection.execute(_TAKE, {"turn_id": row.id, "holder": holder, "attempts": row.attempts + 1}).rowcount:
            done = {step.name: step.result for step in connection.execute(_STEPS, {"turn_id": row.id})}
            return Claim(row.id, row.key, row.chat, row.payload, row.received_at, row.attempts + 1, holder, done)
    return None


def holds(connection: Connection, turn: Claim) -> bool:
    return connection.scalar(_CHECK_HELD, turn.held) is not None


def checkpoint(connection: Connection, turn: Claim, name: str, result: Any) -> bool:
    if not connection.execute(_UPDATE_HELD, turn.held | {"attempts": 1}).rowcount:
        return False
    # A commit whose acknowledgement was lost is tried again.
    statement = upsert(connection, steps).on_conflict_do_nothing()
    connection.execute(statement, {"turn_id": turn.id, "name": name, "result": result})
    return True


def park(connection: Connection, turn: Claim) -> None:
    """Leaves the turn waiting, and does not count this run against it."""
    connection.execute(_UPDATE_HELD, turn.held | {"holder": None, "attempts": 0})


def finish(connection: Connection, turn: Claim, ending: Ending) -> None:
    if connection.execute(_UPDATE_HELD, turn.held | {"state": ending}).rowcount and ending != "failed":
        connection.execute(_DROP_STEPS, {"turn_id": turn.id})


def stop_head(connection: Connection, lane: str, before_id: int) -> int | None:
    """Fails the turn that the lane is working on, if it is older than `before_id`. Returns its id."""
    row = connection.execute(_HEAD, {"lane": lane}).first()
    if not row or row.id > before_id:
        return None
    connection.execute(_TAKE, {"turn_id": row.id, "state": "failed"})
    return int(row.id)


def last_question(connection: Connection, chat: ChatKey) -> tuple[int, Ending, Json] | None:
    asked = (inbox.c.chat == chat) & (inbox.c.lane == chat) & inbox.c.state.in_(["answered", "failed"])
    row = connection.execute(select(inbox).where(asked).order_by(inbox.c.id.desc()).limit(1)).first()
    return (row.id, row.state, row.payload) if row else None


def reopen(connection: Connection, chat: ChatKey, turn_id: int) -> bool:
    """Lets a failed turn run again. It keeps its transcript and tool results, and sends everything anew."""
    failed = (inbox.c.id == turn_id) & (inbox.c.chat == chat) & (inbox.c.state == "failed")
    fresh = {"state": "waiting", "attempts": 0, "holder": None, "received_at": time.time()}
    if not connection.execute(update(inbox).where(failed).values(fresh)).rowcount:
        return False
    connection.execute(delete(steps).where(steps.c.turn_id == turn_id, steps.c.name.startswith(SEND)))
    return True


def blank(connection: Connection, chats: list[ChatKey], before_id: int) -> None:
    """Drops the text of earlier turns. Their keys stay, so that a second delivery is still recognised."""
    earlier = inbox.c.chat.in_(chats) & (inbox.c.id < before_id)
    connection.execute(delete(steps).where(steps.c.turn_id.in_(select(inbox.c.id).where(earlier))))
    connection.execute(update(inbox).where(earlier).values(payload=None, state="done"))


def prune(connection: Connection) -> None:
    connection.execute(delete(inbox).where(~_IS_WAITING, inbox.c.received_at < time.time() - KEPT_S))
