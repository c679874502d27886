"""Divides one reply's time among its stages."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal, get_args

from voicegw.exchange import ChatKey

Stage = Literal["queue", "download", "stt", "recall", "llm", "route", "tts", "encode", "send"]
STAGES: tuple[Stage, ...] = get_args(Stage)


@dataclass(frozen=True)
class ReplyTimings:
    """What is logged and stored for each reply. It holds no message text."""

    chat: ChatKey
    received_at: float  # seconds since the epoch
    outcome: str  # "ok", or what went wrong
    total_ms: float
    stages_ms: dict[Stage, float]
    first_text_ms: float | None = None
    first_voice_ms: float | None = None
    route: str | None = None
    stt_provider: str | None = None
    model: str | None = None
    tts_version: str | None = None  # the scripts that spoke, such as "edge@3fa9c1d2"
    prompt_tokens: int = 0
    cached_tokens: int = 0
    completion_tokens: int = 0


class Stopwatch:
    """Exactly one stage runs at a time: the one that the reply is waiting for. So the stages add up to the total."""

    def __init__(self, queued_s: float = 0) -> None:
        self._stage: Stage = "queue"
        self._started = self._since = time.monotonic() - queued_s
        self._seconds = dict.fromkeys(STAGES, 0.0)

    def switch(self, stage: Stage) -> None:
        now = time.monotonic()
        self._seconds[self._stage] += now - self._since
        self._stage, self._since = stage, now

    @contextmanager
    def during(self, stage: Stage) -> Iterator[None]:
        before = self._stage
        self.switch(stage)
        try:
            yield
        finally:
            self.switch(before)

    def move(self, source: Stage, target: Stage, ms: float) -> None:
        """Books time to a stage that was found, afterwards, to have been the one waited for."""
        seconds = min(ms / 1000, self._seconds[source])
        self._seconds[source] -= seconds
        self._seconds[target] += seconds

    def elapsed_ms(self) -> float:
        return round(1000 * (time.monotonic() - self._started), 1)

    def stages_ms(self) -> dict[Stage, float]:
        self.switch(self._stage)
        return {stage: round(1000 * seconds, 1) for stage, seconds in self._seconds.items()}
