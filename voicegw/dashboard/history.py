"""Reads what the page shows of the past: replies, compressions and provider health."""

from collections.abc import Sequence
from dataclasses import asdict
from statistics import fmean
from typing import Literal

from pydantic import BaseModel, Field, FiniteFloat
from sqlalchemy import Connection, func, select

from voicegw.exchange import Json
from voicegw.storage.tables.memory import compressions
from voicegw.timings import replies
from voicegw.timings.conditions import every_condition
from voicegw.timings.replies import Scope
from voicegw.timings.report import cached_share, percentiles, period_report
from voicegw.timings.stopwatch import STAGES, ReplyTimings, Stage

PAGE_SIZE = 10
_LATEST_COMPRESSIONS = 50


class Period(BaseModel):
    """The browser chooses the buckets, since it knows the reader's time zone."""

    since: FiniteFloat
    bucket_s: int = Field(ge=1, le=366 * 86_400)
    buckets: int = Field(ge=1, le=200)


class Page(BaseModel):
    since: FiniteFloat
    listing: Literal["latest", "slowest", "failed"]
    page: int = Field(ge=0, le=100_000)


def overview(connection: Connection, period: Period) -> Json:
    report = period_report(connection, Scope(period.since), slowest=0)
    buckets: list[list[ReplyTimings]] = [[] for _ in range(period.buckets)]
    for reply in report.sample:
        buckets[min(int((reply.received_at - period.since) // period.bucket_s), period.buckets - 1)].append(reply)
    return {
        "replies": report.replies,
        "failed": report.failed,
        "sampled": len(report.sample),
        "summary": asdict(report.summary),
        "mean_stages_ms": _mean_stages_ms(report.sample) if report.sample else {},
        "buckets": [_bucket(bucket, report.replies / len(report.sample)) if bucket else None for bucket in buckets],
        "conditions": [asdict(condition) for condition in every_condition(connection)],
        "compressions": _compressions(connection, period.since),
    }


def page_of_replies(connection: Connection, page: Page) -> Json:
    query = replies.slowest if page.listing == "slowest" else replies.latest
    skipped = page.page * PAGE_SIZE
    found = query(connection, Scope(page.since, only_failed=page.listing == "failed"), PAGE_SIZE + 1, skipped)
    shown = [asdict(reply) for reply in found[:PAGE_SIZE]]
    return {"replies": shown, "skipped": skipped, "has_more": len(found) > PAGE_SIZE}


def _bucket(sample: Sequence[ReplyTimings], replies_per_sampled: float) -> Json:
    total = percentiles(reply.total_ms for reply in sample)
    return {
        "replies": round(len(sample) * replies_per_sampled),
        "p50_ms": total.p50_ms,
        "p95_ms": total.p95_ms,
        "mean_stages_ms": _mean_stages_ms(sample),
        "cached_share": cached_share(sample),
    }


def _mean_stages_ms(sample: Sequence[ReplyTimings]) -> dict[Stage, float]:
    """Means, because unlike medians they add up to the mean reply."""
    return {stage: round(fmean([reply.stages_ms[stage] for reply in sample]), 1) for stage in STAGES}


def _compressions(connection: Connection, since: float) -> Json:
    run = compressions.c
    counts = select(func.count(), func.count().filter(run.outcome != "ok")).where(run.time >= since)
    runs, failed = connection.execute(counts).one()
    shown = select(run.chat, run.time, run.duration_s, run.outcome, run.tokens_before, run.tokens_after)
    latest = connection.execute(shown.where(run.time >= since).order_by(run.time.desc()).limit(_LATEST_COMPRESSIONS))
    return {"runs": runs, "failed": failed, "latest": [dict(row) for row in latest.mappings()]}
