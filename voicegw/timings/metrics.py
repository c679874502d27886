"""Serves Prometheus metrics at /metrics and this process's health at /health."""

import asyncio

from aiohttp import web
from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)

from voicegw.config.monitoring import MonitoringConfig
from voicegw.errors import ConfigError, StorageError
from voicegw.health import Area, Condition, Health
from voicegw.storage.database import Database
from voicegw.timings import conditions
from voicegw.timings.stopwatch import ReplyTimings

_BUCKETS_S = (0.005, 0.025, 0.1, 0.25, 0.5, 0.75, 1, 1.5, 2, 3, 5, 8, 15, 30, 60, 120)
_DATABASE_TIMEOUT_S = 3


class MetricsServer:
    def __init__(self, config: MonitoringConfig, database: Database, health: Health) -> None:
        self._config = config
        self._database = database
        self._failing: set[tuple[Area, str]] = set()
        self._runner: web.AppRunner | None = None
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)

        def seconds(name: str, meaning: str, *labels: str) -> Histogram:
            return Histogram(f"voicegw_{name}_seconds", meaning, labels, buckets=_BUCKETS_S, registry=registry)

        self._total = seconds("reply", "From a message's arrival to the end of its reply.")
        self._first = seconds("first_output", "From a message's arrival to its first text or voice.", "kind")
        self._stages = seconds("stage", "How long a reply waited for a stage.", "stage")
        self._replies = Counter("voicegw_replies", "Replies, by outcome.", ["outcome"], registry=registry)
        self._tokens = Counter("voicegw_tokens", "Tokens that replies used.", ["kind"], registry=registry)
        self._is_failing = Gauge("voicegw_failing", "1 while it fails.", ["area", "subject"], registry=registry)
        health.subscribe(self._hear)

    async def start(self) -> None:
        app = web.Application()
        app.add_routes([web.get("/metrics", self._serve_metrics), web.get("/health", self._serve_health)])
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
        await self._runner.setup()
        host, port = self._config.metrics_host, self._config.metrics_port
        try:
            await web.TCPSite(self._runner, host, port).start()
        except OSError as error:
            await self.aclose()
            fix = "Change monitoring.metrics_port or monitoring.metrics_host."
            raise ConfigError(f"cannot serve metrics on {host}:{port}: {error.strerror}", fix=fix) from None

    def observe(self, reply: ReplyTimings) -> None:
        self._replies.labels(reply.outcome).inc()
        self._total.observe(reply.total_ms / 1000)
        for histogram, times_ms in (
            (self._stages, reply.stages_ms),
            (self._first, {"text": reply.first_text_ms, "voice": reply.first_voice_ms}),
        ):
            for label, ms in times_ms.items():
                if ms:
                    histogram.labels(label).observe(ms / 1000)
        self._tokens.labels("prompt").inc(reply.prompt_tokens)
        self._tokens.labels("cached").inc(reply.cached_tokens)
        self._tokens.labels("completion").inc(reply.completion_tokens)

    async def aclose(self) -> None:
        if runner := self._runner:
            self._runner = None
            await runner.cleanup()

    def _hear(self, condition: Condition) -> None:
        key, is_failing = (condition.area, condition.subject), condition.problem is not None
        self._is_failing.labels(*key).set(is_failing)
        if is_failing:
            self._failing.add(key)
        else:
            self._failing.discard(key)

    async def _serve_metrics(self, _: web.Request) -> web.Response:
        return web.Response(body=generate_latest(self._registry), headers={"Content-Type": CONTENT_TYPE_LATEST})

    async def _serve_health(self, _: web.Request) -> web.Response:
        """A failing provider is still 200: restarting this process would not mend it."""
        failing = [{"area": area, "subject": subject} for area, subject in sorted(self._failing)]
        try:
            async with asyncio.timeout(_DATABASE_TIMEOUT_S):
                await self._database.read(conditions.every_condition)
        except (StorageError, TimeoutError):
            return web.json_response({"status": "database unreachable", "failing": failing}, status=503)
        return web.json_response({"status": "degraded" if failing else "ok", "failing": failing})
