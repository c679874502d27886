"""A program of the operator's that transcribes, with Hermes Agent's placeholders."""

import asyncio
import tempfile
from pathlib import Path

from voicegw.config import Config
from voicegw.config.languages import language_code
from voicegw.config.stt import SttCommandConfig
from voicegw.errors import ProviderError
from voicegw.hear.engines.base import Engine, Heard, deadline_s
from voicegw.hear.languages import Spoken
from voicegw.hear.recording import Recording
from voicegw.providers.shell.command import ShellCommand
from voicegw.providers.shell.template import fill

_MAX_OUTPUT_BYTES = 2**20
_PROCESSES_AT_ONCE = 4


class CommandEngine(Engine):
    def __init__(self, name: str, options: SttCommandConfig, model: str, config: Config) -> None:
        super().__init__(name, model)
        self._options, self._config = options, config
        self._slots = asyncio.Semaphore(_PROCESSES_AT_ONCE)

    async def transcribe(self, recording: Recording, language: str | None, spoken: Spoken) -> Heard:
        options, audio = self._options, await recording.wav()
        values = {"language": language or "auto", "format": options.format, "model": self.model}
        async with self._slots:
            with tempfile.TemporaryDirectory(prefix="voicegw-", ignore_cleanup_errors=True) as folder:
                # Filled here, since the transcript may be at either place or on standard output.
                places = {"output_dir": folder, "output_path": f"{folder}/transcript.{options.format}"}
                command = ShellCommand(
                    fill(options.command, places),
                    self._config,
                    deadline_s(options.timeout_s, recording),
                    input_suffix=".wav",
                    output_suffix="",
                    env_passthrough=options.env_passthrough,
                    max_output_bytes=_MAX_OUTPUT_BYTES,
                )
                printed = await command.run(audio.data, values)
                written = self._read_transcript(Path(folder))
        output = printed if written is None else written
        if options.format == "json":
            answer = self._parse(output, "text")
            return Heard(answer["text"], language or language_code(str(answer.get("language"))))
        return Heard(output.decode("utf-8-sig", "replace"), language)

    def _read_transcript(self, folder: Path) -> bytes | None:
        for path in sorted(folder.glob(f"*.{self._options.format}")):
            if path.stat().st_size > _MAX_OUTPUT_BYTES:
                raise ProviderError(f"{self.name} wrote more than {_MAX_OUTPUT_BYTES >> 20} MB")
            return path.read_bytes()
        return None
