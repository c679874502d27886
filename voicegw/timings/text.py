"""Draws timings in monospace text."""

from voicegw.timings.report import ChatReport
from voicegw.timings.stopwatch import STAGES, ReplyTimings, Stage

_PHONE_BAR_WIDTH = 8  # with the figures, a line just fits a phone's screen


def duration(ms: float) -> str:
    if ms < 999.5:
        return f"{ms:.0f}ms" if ms >= 1 else "<1ms"
    return f"{ms / 1000:.{2 if ms < 9995 else 1 if ms < 99_950 else 0}f}s"


def waterfall(reply: ReplyTimings, width: int) -> dict[Stage, str]:
    """A bar for each stage that took time, starting where the one before ended. Each is `width` wide."""
    cells_per_ms = width / (sum(reply.stages_ms.values()) or 1)
    drawn, elapsed_ms = {}, 0.0
    for stage in STAGES:
        if ms := reply.stages_ms.get(stage):
            start = min(round(elapsed_ms * cells_per_ms), width - 1)
            elapsed_ms += ms
            bar = "█" * (round(elapsed_ms * cells_per_ms) - start) if ms * cells_per_ms >= 0.5 else ""
            drawn[stage] = (" " * start + (bar or "▏")).ljust(width)
    return drawn


def bars(report: ChatReport) -> str:
    """The last reply's stages, beside the chat's median and 95th percentile."""

    def line(name: str, bar: str, *figures: str) -> str:
        return f"{name:<8} {bar:<{_PHONE_BAR_WIDTH}}" + "".join(f"{figure:>6}" for figure in figures)

    last = report.last
    rows = [
        (stage, bar, last.stages_ms[stage], report.stages[stage])
        for stage, bar in waterfall(last, _PHONE_BAR_WIDTH).items()
    ]
    lines = [
        line(name, bar, duration(ms), duration(usual.p50_ms), duration(usual.p95_ms))
        for name, bar, ms, usual in (*rows, ("total", "", last.total_ms, report.total))
    ]
    return "\n".join([line("", "", "last", "med", "p95"), *lines])
