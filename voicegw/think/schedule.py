"""Reads a reminder's time and repeat, and finds its next occurrence."""

import calendar
import itertools
import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from voicegw.errors import InputError

_UNIT_S = {
    "minute": 60,
    "hour": 3600,
    "day": 86_400,
    "weekday": 86_400,
    "week": 7 * 86_400,
    "month": 31 * 86_400,
    "year": 366 * 86_400,
}  # the longest that each can be, clock changes aside
_ADVERBS = {"hourly": "hour", "daily": "day", "weekly": "week", "monthly": "month", "yearly": "year"}
_EVERY = re.compile(rf"(?:every )?(?:([0-9]{{1,4}}) )?({'|'.join(_UNIT_S)})s?")
_SHORTEST_REPEAT_S = 300
_FURTHEST_YEARS = 20
_SATURDAY = 5


@dataclass(frozen=True)
class Repeat:
    count: int
    unit: str

    @classmethod
    def parse(cls, text: str) -> "Repeat":
        words = " ".join(text.lower().split())
        found = _EVERY.fullmatch(_ADVERBS.get(words, words))
        if not found or (found[2] == "weekday" and found[1]):
            raise InputError("repeat must be daily, weekdays, weekly, monthly, yearly or like 'every 8 hours'")
        repeat = cls(int(found[1] or 1), found[2])
        if not _SHORTEST_REPEAT_S <= repeat.longest_s <= _FURTHEST_YEARS * _UNIT_S["year"]:
            raise InputError(f"a repeat must be from {_SHORTEST_REPEAT_S // 60} minutes to {_FURTHEST_YEARS} years")
        return repeat

    def __str__(self) -> str:
        return f"every {self.unit}" if self.count == 1 else f"every {self.count} {self.unit}s"

    @property
    def longest_s(self) -> int:
        return self.count * _UNIT_S[self.unit]

    @property
    def keeps_wall_time(self) -> bool:
        """Minutes and hours are elapsed time: doses eight hours apart stay so when the clocks change."""
        return self.unit not in ("minute", "hour")

    def next_after(self, moment: float, first: datetime) -> float:
        """The earliest occurrence later than `moment`. Each counts from `first`, so the 31st outlives February."""
        passed = max(int((moment - first.timestamp()) // self.longest_s) - 1, 0)
        if not self.keeps_wall_time:
            instants = (first.timestamp() + n * self.longest_s for n in itertools.count(passed))
        else:
            days = (self._advance(first, n * self.count) for n in itertools.count(passed))
            instants = (day.timestamp() for day in days if self.unit != "weekday" or day.weekday() < _SATURDAY)
        return next(instant for instant in instants if instant > moment)

    def _advance(self, first: datetime, units: int) -> datetime:
        if self.unit not in ("month", "year"):
            return first + timedelta(seconds=units * _UNIT_S[self.unit])  # within one zone this keeps the wall time
        year, month = divmod(12 * first.year + first.month - 1 + units * (12 if self.unit == "year" else 1), 12)
        return first.replace(year=year, month=month + 1, day=min(first.day, calendar.monthrange(year, month + 1)[1]))


def parse_time(text: str, zone: ZoneInfo, now: float) -> datetime:
    """An ISO 8601 day and time, in `zone` unless it names its own."""
    try:
        if not re.search(r"\d[T ]\d", text.upper()):
            raise ValueError  # a bare date would ring at midnight
        given = datetime.fromisoformat(text.upper())
    except ValueError:
        raise InputError("at must be a day and time in ISO 8601, such as 2030-01-31T18:30") from None
    if abs(given.year - datetime.fromtimestamp(now, zone).year) > _FURTHEST_YEARS:
        raise InputError(f"at must be within {_FURTHEST_YEARS} years of now")
    return given.astimezone(zone) if given.tzinfo else given.replace(tzinfo=zone)
