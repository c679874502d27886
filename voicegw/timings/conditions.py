"""Stores what works and what fails, and decides which changes the owner hears of.

The decision is made inside a write transaction, so it is made once across machines and restarts.
"""

from dataclasses import asdict, dataclass, replace

from sqlalchemy import Connection, Select, delete, select, update

from voicegw.health import Area, Condition
from voicegw.storage.database import upsert
from voicegw.storage.tables.timings import conditions

# What fails again this soon after its recovery is flapping, and its next recovery is told only once it has held.
FLAPPING_WITHIN_S = 6 * 3600
STEADY_S = 3600


@dataclass(frozen=True)
class StoredCondition:
    area: Area
    subject: str
    problem: str | None
    changed_at: float
    reported_at: float
    is_alerted: bool = False
    alerted_at: float | None = None
    is_flapping: bool = False


def every_condition(connection: Connection) -> list[StoredCondition]:
    return _read(connection, select(conditions))


def note(connection: Connection, condition: Condition, now: float) -> StoredCondition | None:
    """Stores a report. Returns the condition if the owner is to be told now."""
    first = StoredCondition(condition.area, condition.subject, condition.problem, now, now)
    connection.execute(upsert(connection, conditions).values(asdict(first)).on_conflict_do_nothing())
    this_one = select(conditions).filter_by(area=condition.area, subject=condition.subject)
    (before,) = _read(connection, this_one.with_for_update())

    is_failing = condition.problem is not None
    has_changed = is_failing != (before.problem is not None)
    after = replace(
        before, problem=condition.problem, reported_at=now, changed_at=now if has_changed else before.changed_at
    )
    if is_failing and not before.is_alerted:
        is_flapping = before.alerted_at is not None and now - before.alerted_at < FLAPPING_WITHIN_S
        return _save(connection, replace(after, is_alerted=True, alerted_at=now, is_flapping=is_flapping))
    if not is_failing and before.is_alerted and not before.is_flapping:
        return _recover(connection, after, now)
    _save(connection, after)
    return None


def take_steady(connection: Connection, now: float) -> list[StoredCondition]:
    """The flapping conditions that have now worked long enough for the owner to be told."""
    steady = select(conditions).where(
        conditions.c.is_alerted, conditions.c.problem.is_(None), conditions.c.changed_at <= now - STEADY_S
    )
    return [_recover(connection, condition, now) for condition in _read(connection, steady.with_for_update())]


def prune(connection: Connection, before: float) -> None:
    """Forgets what nothing has reported on for long, such as a model that left the config."""
    connection.execute(delete(conditions).where(conditions.c.reported_at < before))


def _recover(connection: Connection, condition: StoredCondition, now: float) -> StoredCondition:
    return _save(connection, replace(condition, is_alerted=False, alerted_at=now, is_flapping=False))


def _save(connection: Connection, condition: StoredCondition) -> StoredCondition:
    this_one = update(conditions).filter_by(area=condition.area, subject=condition.subject)
    connection.execute(this_one.values(asdict(condition)))
    return condition


def _read(connection: Connection, query: Select[tuple[object, ...]]) -> list[StoredCondition]:
    in_order = query.order_by(conditions.c.area, conditions.c.subject)
    return [StoredCondition(**row) for row in connection.execute(in_order).mappings()]
