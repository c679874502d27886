"""Prints a period's report in a terminal."""

from collections.abc import Sequence
from datetime import datetime, tzinfo

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from voicegw.timings.conditions import StoredCondition
from voicegw.timings.replies import OK
from voicegw.timings.report import Percentiles, Report
from voicegw.timings.stopwatch import ReplyTimings, Stage
from voicegw.timings.text import duration, waterfall

_COLOURS: dict[Stage, str] = {"stt": "cyan", "recall": "green", "llm": "blue", "route": "magenta", "tts": "yellow"}
_WATERFALL_WIDTH = 56


def print_report(report: Report, failing: Sequence[StoredCondition], days: float, zone: tzinfo) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    period = f"the last {days:g} days" if days != 1 else "the last day"
    if report.replies:
        console.print(_headline(report, period), end="\n\n", soft_wrap=True)
        console.print(_percentiles_table(report))
    else:
        console.print(f"No replies in {period}. Send the bot a message, or look further back with --days.")
    if report.slowest:
        console.print("\nSlowest replies", style="bold")
    for reply in report.slowest:
        console.print(_waterfall(reply, zone), soft_wrap=True)
    if failing:
        console.print("\nFailing now", style="bold red")
    for condition in failing:
        console.print(f"{condition.area} {condition.subject}: {condition.problem}", soft_wrap=True)


def _headline(report: Report, period: str) -> str:
    said = f"{report.replies:,} {'reply' if report.replies == 1 else 'replies'} in {period}, {report.failed:,} failed."
    if report.summary.cached_share is not None:
        said += f" {report.summary.cached_share:.0%} of prompt tokens were cached."
    if len(report.sample) < report.replies:
        said += f"\nThe figures come from an even sample of {len(report.sample):,}."
    return said


def _percentiles_table(report: Report) -> Table:
    figures = (Column(heading, justify="right") for heading in ("replies", "median", "p95", "p99"))
    table = Table("stage", *figures, box=None, pad_edge=False, padding=(0, 2))

    def add(name: str, found: Percentiles | None, style: str = "") -> None:
        if found:
            times = map(duration, (found.p50_ms, found.p95_ms, found.p99_ms))
            table.add_row(name, f"{found.count:,}", *times, style=style)

    for stage, found in report.summary.stages.items():
        add(stage, found)
    add("total", report.summary.total, "bold")
    add("first text", report.summary.first_text)
    add("first voice", report.summary.first_voice)
    return table


def _waterfall(reply: ReplyTimings, zone: tzinfo) -> Text:
    received = f"{datetime.fromtimestamp(reply.received_at, zone):%Y-%m-%d %H:%M:%S}"
    facts = filter(None, [received, f"chat {reply.chat}", reply.route, reply.model, reply.tts_version])
    drawn = Text.assemble("\n", (duration(reply.total_ms), "bold"), "  ", "  ".join(facts))
    if reply.outcome != OK:
        drawn.append(f"  {reply.outcome}", "red")
    for stage, bar in waterfall(reply, _WATERFALL_WIDTH).items():
        drawn.append(f"\n  {stage:<9}{duration(reply.stages_ms[stage]):>6}  ")
        drawn.append(bar.rstrip(), _COLOURS.get(stage, "dim"))
    return drawn
