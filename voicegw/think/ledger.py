"""Queries that let a change happen at most once: stored approvals, and the record of what was begun."""

import time

from sqlalchemy import Connection, delete, select, update

from voicegw.exchange import ChatKey, Json
from voicegw.storage.database import upsert
from voicegw.storage.tables.tools import approvals, tool_runs

APPROVAL_LIFE_S = 3600
_KEPT_S = 30 * 86_400  # far longer than a turn waits for a restart


def begin_run(connection: Connection, chat: ChatKey, key: str) -> bool:
    """True only for the first caller with this key."""
    now = time.time()
    connection.execute(delete(tool_runs).where(tool_runs.c.begun_at < now - _KEPT_S))
    insert = upsert(connection, tool_runs).values(key=key, chat=chat, begun_at=now)
    return connection.scalar(insert.on_conflict_do_nothing().returning(tool_runs.c.key)) is not None


def open_approval(connection: Connection, chat: ChatKey, approval_id: str, user_id: int | None, waiting: Json) -> None:
    now = time.time()
    connection.execute(delete(approvals).where(approvals.c.expires_at < now - _KEPT_S))
    insert = upsert(connection, approvals).values(
        id=approval_id, chat=chat, user_id=user_id, waiting=waiting, expires_at=now + APPROVAL_LIFE_S
    )
    connection.execute(insert.on_conflict_do_nothing())


def claim_approval(connection: Connection, chat: ChatKey, approval_id: str, user_id: int | None, key: str) -> bool:
    is_open = approvals.c.claimed_by.is_(None) & (approvals.c.expires_at > time.time())
    claim = update(approvals).where(
        approvals.c.id == approval_id,
        approvals.c.chat == chat,
        approvals.c.user_id == user_id,
        is_open | (approvals.c.claimed_by == key),
    )
    return bool(connection.execute(claim.values(claimed_by=key)).rowcount)


def read_claimed(connection: Connection, chat: ChatKey, approval_id: str) -> Json | None:
    is_claimed = approvals.c.claimed_by.is_not(None)
    waiting: Json | None = connection.scalar(
        select(approvals.c.waiting).where(approvals.c.id == approval_id, approvals.c.chat == chat, is_claimed)
    )
    return waiting
