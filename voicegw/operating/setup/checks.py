"""The part of `doctor` that bears on each answer. Nothing is downloaded, and data_dir is not touched."""

import tempfile
from collections.abc import Callable
from pathlib import Path

from voicegw.config import Config
from voicegw.errors import ConfigError
from voicegw.health import Probe
from voicegw.operating import doctor
from voicegw.operating.findings import Finding
from voicegw.providers.chat.building import is_demo


async def models(config: Config) -> list[Finding]:
    def is_wanted(probe: Probe) -> bool:
        # A summary by the demo model would take long, and tell nothing about a key.
        return probe.area in ("stt", "llm") or (probe.area == "compression" and not is_demo(config))

    return await _probe(config, is_wanted)


async def fine_tune(config: Config) -> list[Finding]:
    model = choice.model if (choice := config.stt.by_language.get("ml")) else None
    return await _probe(config, lambda probe: probe.area == "stt" and str(model) in probe.subject) if model else []


async def sarvam(config: Config) -> list[Finding]:
    return await _probe(config, lambda probe: probe.area == "stt" and probe.subject.startswith("sarvam"))


async def voice(config: Config) -> list[Finding]:
    return await _probe(config, lambda probe: probe.area == "tts")


async def _probe(config: Config, is_wanted: Callable[[Probe], bool]) -> list[Finding]:
    with tempfile.TemporaryDirectory(prefix="voicegw-") as folder:
        try:
            async with doctor.trial_assistant(config.model_copy(update={"data_dir": Path(folder)})) as assistant:
                probes = [probe for probe in assistant.probes() if is_wanted(probe) and not probe.is_fallback]
                return [await doctor.run_probe(probe, may_download=False) for probe in probes]
        except ConfigError as error:
            return [Finding("config", config.path.name, "failed", error.cause, error.fix)]
