"""Turns stored timings into percentiles, for a period or for one chat."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from voicegw.exchange import ChatKey
from voicegw.timings import replies
from voicegw.timings.replies import Scope
from voicegw.timings.stopwatch import STAGES, ReplyTimings, Stage

# Past this many replies in a period, percentiles come from an even sample of this size.
SAMPLE_SIZE = 10_000
CHAT_REPLIES = 200


@dataclass(frozen=True)
class Percentiles:
    count: int
    p50_ms: float
    p95_ms: float
    p99_ms: float


@dataclass(frozen=True)
class Summary:
    """A stage's figures cover only the replies that used it, so typed turns do not flatter speech."""

    total: Percentiles | None
    first_text: Percentiles | None
    first_voice: Percentiles | None
    stages: dict[Stage, Percentiles]
    cached_share: float | None  # of prompt tokens


@dataclass(frozen=True)
class Report:
    replies: int
    failed: int
    summary: Summary
    slowest: list[ReplyTimings]
    sample: list[ReplyTimings]  # what the summary was made from


@dataclass(frozen=True)
class ChatReport:
    """Percentiles cover the chat's latest replies; token counts cover all that are kept."""

    last: ReplyTimings
    total: Percentiles
    stages: dict[Stage, Percentiles]
    prompt_tokens: int
    cached_tokens: int
    completion_tokens: int


def percentiles(times_ms: Iterable[float]) -> Percentiles:
    """By nearest rank, so each figure is a time that some reply really took. Needs at least one."""
    ordered = sorted(times_ms)
    return Percentiles(len(ordered), *(ordered[math.ceil(len(ordered) * rank / 100) - 1] for rank in (50, 95, 99)))


def cached_share(measured: Sequence[ReplyTimings]) -> float | None:
    prompt_tokens = sum(reply.prompt_tokens for reply in measured)
    return round(sum(reply.cached_tokens for reply in measured) / prompt_tokens, 3) if prompt_tokens else None


def summarise(measured: Sequence[ReplyTimings]) -> Summary:
    return Summary(
        total=_where_measured(reply.total_ms for reply in measured),
        first_text=_where_measured(reply.first_text_ms for reply in measured),
        first_voice=_where_measured(reply.first_voice_ms for reply in measured),
        stages=_by_stage(measured),
        cached_share=cached_share(measured),
    )


def period_report(connection: Connection, scope: Scope, slowest: int) -> Report:
    count, failed = replies.count(connection, scope)
    sample = replies.sample(connection, scope, SAMPLE_SIZE / max(count, SAMPLE_SIZE))
    return Report(count, failed, summarise(sample), replies.slowest(connection, scope, slowest), sample)


def chat_report(connection: Connection, chat: ChatKey) -> ChatReport | None:
    scope = Scope(chat=chat)
    latest = replies.latest(connection, scope, CHAT_REPLIES)
    if not latest:
        return None
    total = percentiles(reply.total_ms for reply in latest)
    return ChatReport(latest[0], total, _by_stage(latest), *replies.tokens(connection, scope))


def _by_stage(measured: Sequence[ReplyTimings]) -> dict[Stage, Percentiles]:
    figures = {stage: _where_measured(reply.stages_ms[stage] for reply in measured) for stage in STAGES}
    return {stage: figure for stage, figure in figures.items() if figure}


def _where_measured(times_ms: Iterable[float | None]) -> Percentiles | None:
    measured = [ms for ms in times_ms if ms]
    return percentiles(measured) if measured else None
