"""Stores replies' timings and reads them back."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, delete, func, insert, select

from voicegw.exchange import ChatKey
from voicegw.storage.tables.timings import replies
from voicegw.timings.stopwatch import STAGES, ReplyTimings

OK = "ok"
_HAS_FAILED = replies.c.outcome.not_in([OK, "stopped"])

_FIELDS = [field.name for field in fields(ReplyTimings)]
_STAGES_AT = _FIELDS.index("stages_ms")
_COLUMNS = [replies.c[name] for name in _FIELDS if name != "stages_ms"]
_COLUMNS[_STAGES_AT:_STAGES_AT] = [replies.c[f"{stage}_ms"] for stage in STAGES]
# Multiplying ids by this scatters them evenly over 32 bits, so a sample cannot fall in step with a pattern of use.
_SCATTER, _SCATTER_RANGE = 2654435761, 2**32


@dataclass(frozen=True)
class Scope:
    """The replies since a time, of one chat or of all."""

    since: float = 0
    chat: ChatKey | None = None
    only_failed: bool = False

    def filters(self) -> list[ColumnElement[bool]]:
        filters = [replies.c.received_at >= self.since]
        if self.chat:
            filters.append(replies.c.chat == self.chat)
        if self.only_failed:
            filters.append(_HAS_FAILED)
        return filters


def store(connection: Connection, batch: Sequence[ReplyTimings]) -> None:
    connection.execute(insert(replies), [_to_row(reply) for reply in batch])


def prune(connection: Connection, before: float, limit: int) -> int:
    """Deletes up to `limit` older replies, and says how many."""
    expired = select(replies.c.id).where(replies.c.received_at < before).limit(limit)
    return connection.execute(delete(replies).where(replies.c.id.in_(expired))).rowcount


def count(connection: Connection, scope: Scope) -> tuple[int, int]:
    """How many replies there are, and how many of them failed."""
    counts = select(func.count(), func.count().filter(_HAS_FAILED))
    total, failed = connection.execute(counts.where(*scope.filters())).one()
    return total, failed


def tokens(connection: Connection, scope: Scope) -> tuple[int, int, int]:
    """The sums of prompt, cached and completion tokens."""
    sums = (func.coalesce(func.sum(replies.c[f"{kind}_tokens"]), 0) for kind in ("prompt", "cached", "completion"))
    prompt, cached, completion = connection.execute(select(*sums).where(*scope.filters())).one()
    return prompt, cached, completion


def latest(connection: Connection, scope: Scope, limit: int, skip: int = 0) -> list[ReplyTimings]:
    """Newest first."""
    newest_first = select(*_COLUMNS).where(*scope.filters()).order_by(replies.c.received_at.desc())
    return _read(connection, newest_first.limit(limit).offset(skip))


def slowest(connection: Connection, scope: Scope, limit: int, skip: int = 0) -> list[ReplyTimings]:
    slowest_first = replies.c.total_ms.desc()
    ids = select(replies.c.id).where(*scope.filters()).order_by(slowest_first).limit(limit).offset(skip)
    return _read(connection, select(*_COLUMNS).where(replies.c.id.in_(ids)).order_by(slowest_first))


def sample(connection: Connection, scope: Scope, share: float) -> list[ReplyTimings]:
    """About this share of the replies, the same ones every time, in no order."""
    is_drawn = replies.c.id * _SCATTER % _SCATTER_RANGE < round(share * _SCATTER_RANGE)
    return _read(connection, select(*_COLUMNS).where(*scope.filters(), is_drawn))


def _to_row(reply: ReplyTimings) -> dict[str, Any]:
    row = {name: getattr(reply, name) for name in _FIELDS if name != "stages_ms"}
    return row | {f"{stage}_ms": reply.stages_ms.get(stage, 0.0) for stage in STAGES}


def _read(connection: Connection, query: Select[Any]) -> list[ReplyTimings]:
    return [_from_row(list(row)) for row in connection.execute(query).all()]


def _from_row(values: list[Any]) -> ReplyTimings:
    # By position, because a report builds thousands of these.
    stages = slice(_STAGES_AT, _STAGES_AT + len(STAGES))
    values[stages] = [dict(zip(STAGES, values[stages], strict=True))]
    return ReplyTimings(*values)
