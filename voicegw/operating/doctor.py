"""Sends one real request down every configured path, through the objects that `serve` builds."""

import asyncio
import shutil
import tempfile
from collections.abc import AsyncIterator, Iterator
from contextlib import aclosing, asynccontextmanager, closing, contextmanager
from dataclasses import replace
from pathlib import Path

from voicegw.app.assembly import build_assistant
from voicegw.config import Config
from voicegw.errors import StorageError, VoicegwError
from voicegw.health import Health, Probe
from voicegw.operating.findings import Finding, attempt
from voicegw.providers.local import hub
from voicegw.storage.database import Database
from voicegw.telegram import access, checkup
from voicegw.telegram.api import Api
from voicegw.timings import Timings
from voicegw.turn import Assistant

_LEAST_FREE_BYTES = 100 * 2**20
# For an error that brings no fix of its own.
_USUAL_FIXES = {
    "stt": "Check the network, the provider's status and the `stt` block.",
    "llm": "Check the network, the provider's status and the `llm` block.",
    "compression": "Under auxiliary.compression, check the provider, or name a faster model or a longer timeout.",
    "tts": "Try it with `voicegw say`. Mend the script or its block under `tts`, or run `voicegw tts rollback`.",
    "tools": "Check its block under tools.mcp_servers.",
}


async def examine(config: Config, *, download_fallbacks: bool) -> AsyncIterator[Finding]:
    """One check at a time, so that none is timed while another has the processor. Raises ConfigError."""
    async with trial_assistant(config) as assistant:
        for finding in await check_telegram(config):
            yield finding
        yield await _check_storage(config)
        with _downloads(allowed=False):
            await assistant.warm()  # so that the times are those of a running bot
        for finding in await _check_routing(assistant):
            yield finding
        for probe in assistant.probes():
            yield await run_probe(probe, may_download=download_fallbacks or not probe.is_fallback)


@asynccontextmanager
async def trial_assistant(config: Config) -> AsyncIterator[Assistant]:
    """It has a throwaway database, so checks leave no trace in the real one and still run when that is down."""
    health = Health()
    with tempfile.TemporaryDirectory(prefix="voicegw-") as folder:
        throwaway = config.model_copy(update={"data_dir": Path(folder), "database_url": None})
        with closing(Database(throwaway)) as database:
            async with (
                aclosing(Timings(config, database, health)) as timings,
                aclosing(build_assistant(config, database, health, timings)) as assistant,
            ):
                yield assistant


async def run_probe(probe: Probe, *, may_download: bool) -> Finding:
    with _downloads(allowed=may_download):
        finding = await attempt(probe.area, probe.subject, probe.run, _USUAL_FIXES[probe.area])
    return replace(finding, is_fallback=probe.is_fallback)


async def check_telegram(config: Config) -> list[Finding]:
    concerns: list[VoicegwError] = []

    async def examine_bot() -> str:
        async with aclosing(Api(config)) as api:
            name, concerns[:] = await checkup.examine_bot(api, config)
        return name

    finding = await attempt("telegram", "bot", examine_bot, "Check TELEGRAM_BOT_TOKEN and telegram.api_url.")
    return [finding, *(finding.warning(concern.cause, concern.fix) for concern in concerns)]


async def tell_owner(config: Config, failures: list[Finding]) -> None:
    """Sent directly, because the bot's queue may be what is broken."""
    if not (owner := checkup.configured_owner(config.telegram)):
        with closing(Database(config)) as database:
            owner = await database.read(access.owner_of, config.telegram)
    if not owner:
        raise VoicegwError("the bot has no owner")
    problems = (f"{failure.title}: {failure.detail}\nFix: {failure.fix}" for failure in failures)
    async with aclosing(Api(config)) as api:
        await checkup.send_report(api, owner, "\n\n".join(["voicegw doctor found a problem.", *problems]))


@contextmanager
def _downloads(*, allowed: bool) -> Iterator[None]:
    before = hub.may_download.set(allowed)
    try:
        yield
    finally:
        hub.may_download.reset(before)


async def _check_storage(config: Config) -> Finding:
    def open_for_writing() -> str:
        with closing(Database(config)) as database, database.writing():
            free_bytes = shutil.disk_usage(config.data_dir).free
        if free_bytes < _LEAST_FREE_BYTES:
            raise StorageError(f"{config.data_dir} has only {free_bytes // 2**20} MB free", fix="Free some space.")
        return f"{free_bytes / 2**30:.1f} GB free in {config.data_dir}"

    kind, key = ("PostgreSQL", "database_url") if config.database_url else ("SQLite", "data_dir")
    return await attempt("storage", kind, lambda: asyncio.to_thread(open_for_writing), f"Check {key}.")


async def _check_routing(assistant: Assistant) -> list[Finding]:
    router, fix = assistant.pipeline.router, f"Check {assistant.config.pronunciations_path}."

    async def route_a_sentence() -> str:
        return router.plan("ente peru JARVIS aanu").spoken

    finding = await attempt("route", "Manglish", route_a_sentence, fix)
    return [finding, *(finding.warning(problem, fix) for problem in router.pronunciation_problems())]
