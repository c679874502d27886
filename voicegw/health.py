"""Where stages say that something they depend on broke or recovered, without knowing who listens."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Literal

Area = Literal["stt", "llm", "tts", "tools", "compression", "quota", "latency"]


@dataclass(frozen=True)
class Condition:
    area: Area
    subject: str  # a model, a voice provider or a stage
    problem: str | None  # None when it works


@dataclass(frozen=True)
class Probe:
    """One real request down one configured path, for `doctor`. `run` returns a short result or raises."""

    area: Area
    subject: str
    run: Callable[[], Awaitable[str]]
    is_fallback: bool = False


class Health:
    """Listeners hear only changes, so stages may report after every call."""

    def __init__(self) -> None:
        self._is_failing: dict[tuple[Area, str], bool] = {}
        self._listeners: list[Callable[[Condition], None]] = []

    def subscribe(self, listener: Callable[[Condition], None]) -> None:
        self._listeners.append(listener)

    def failing(self, area: Area, subject: str, problem: str) -> None:
        self._report(Condition(area, subject, problem))

    def working(self, area: Area, subject: str) -> None:
        self._report(Condition(area, subject, None))

    def _report(self, condition: Condition) -> None:
        key, is_failing = (condition.area, condition.subject), condition.problem is not None
        if self._is_failing.get(key) != is_failing:
            self._is_failing[key] = is_failing
            for listener in self._listeners:
                listener(condition)
