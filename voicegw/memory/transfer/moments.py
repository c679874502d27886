"""Reads a message's time: ISO 8601, or another spelling of the day if it can mean only one."""

import re
from contextlib import suppress
from datetime import date, datetime, time
from functools import lru_cache

_DAY_AND_CLOCK = re.compile(r"(\d{4}\D\d\d?\D\d\d?|.{3,14}?\d{4})(?:[,T ]+(\d\d?:.*))?")
_DAY_FORMATS = ("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")
_CLOCK_FORMATS = ("%H:%M", "%H:%M:%S", "%I:%M %p", "%I:%M:%S %p")
_EXPECTED = "expected ISO 8601, such as 2024-05-08T13:56:00"


def read_moment(written: str) -> datetime:
    """Raises ValueError with what is wrong."""
    text = " ".join(written.upper().split())
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    if not (parts := _DAY_AND_CLOCK.fullmatch(text)):
        raise ValueError(_EXPECTED)
    return datetime.combine(_day(parts[1]), _clock(parts[2] or "00:00"))


@lru_cache(maxsize=64)
def _day(text: str) -> date:
    days = sorted({reading.date() for reading in _readings(re.sub("[-/., ]+", " ", text), _DAY_FORMATS)})
    if len(days) > 1:
        raise ValueError(f"it could be {days[0]} or {days[1]}, so write it as one of those")
    if not days:
        raise ValueError(_EXPECTED)
    return days[0]


def _clock(text: str) -> time:
    with suppress(ValueError):
        return time.fromisoformat(text)
    if not (readings := _readings(text, _CLOCK_FORMATS)):
        raise ValueError(_EXPECTED)
    return readings[0].time()


def _readings(text: str, formats: tuple[str, ...]) -> list[datetime]:
    found = []
    for form in formats:
        with suppress(ValueError):
            found.append(datetime.strptime(text, form))  # noqa: DTZ007 (the chat's zone is added later)
    return found
