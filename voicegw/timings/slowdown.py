"""Notices when one stage becomes far slower than it usually is."""

from collections import deque
from statistics import median

from voicegw.health import Health
from voicegw.timings.replies import OK
from voicegw.timings.stopwatch import STAGES, ReplyTimings, Stage
from voicegw.timings.text import duration

USUAL_REPLIES = 200
_FEWEST_USUAL_REPLIES = 10
_IN_A_ROW = 3  # one long note or one long answer is not a slowdown
_TIMES_USUAL = 4
_NOTICEABLE_MS = 2000


class SlowdownWatch:
    def __init__(self, health: Health) -> None:
        # A long queue only repeats what an earlier turn's slow stage has said, or means that someone types fast.
        self._stages = [_StageWatch(stage, health) for stage in STAGES if stage != "queue"]

    def observe(self, reply: ReplyTimings, *, is_history: bool = False) -> None:
        """History only teaches what is usual; it raises and clears nothing."""
        if reply.outcome != OK:
            return
        for watch in self._stages:
            if ms := reply.stages_ms.get(watch.stage):
                if not is_history:
                    watch.judge(ms)
                watch.usual_ms.append(ms)


class _StageWatch:
    def __init__(self, stage: Stage, health: Health) -> None:
        self.stage = stage
        self.usual_ms: deque[float] = deque(maxlen=USUAL_REPLIES)
        self._health = health
        self._recent_ms: deque[float] = deque(maxlen=_IN_A_ROW)
        # Held during a slowdown, which would otherwise become the usual and pass for a recovery.
        self._median_before_ms: float | None = None

    def judge(self, ms: float) -> None:
        self._recent_ms.append(ms)
        if len(self.usual_ms) < _FEWEST_USUAL_REPLIES or len(self._recent_ms) < _IN_A_ROW:
            return
        median_ms = self._median_before_ms or median(self.usual_ms)
        limit_ms = max(_TIMES_USUAL * median_ms, median_ms + _NOTICEABLE_MS)
        if min(self._recent_ms) > limit_ms:
            self._median_before_ms = median_ms
            took = f"it took about {duration(median(self._recent_ms))} in each of the last {_IN_A_ROW} replies"
            self._health.failing("latency", self.stage, f"{took}, and usually takes {duration(median_ms)}")
        elif max(self._recent_ms) <= limit_ms:
            self._median_before_ms = None
            self._health.working("latency", self.stage)
