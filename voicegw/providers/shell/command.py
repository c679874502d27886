"""Runs a user's command through /bin/sh: bytes in, bytes out, with a deadline, an output cap and no secrets."""

import asyncio
import os
import re
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from voicegw import logs
from voicegw.config import Config
from voicegw.errors import ProviderError
from voicegw.providers.shell.process_group import ProcessGroup
from voicegw.providers.shell.template import fill, placeholders

_INPUT_NAMES = ("input_path", "text_path")
_SECRET_NAME = re.compile(
    r"SECRET|PASSW|PASSPHRASE|CREDENTIAL|APIKEY|(?:TOKEN|_KEY|_PASS|_PAT|AUTH|_DSN)S?(?:_|$)"
    r"|^(?:KEY|DATABASE_URL|NOTIFY_SOCKET)$",
    re.IGNORECASE,
)
_WAIT_FOR_FILE = "read _ || exit; "
_SIZE_CHECK_S = 0.1
_KILL_WAIT_S = 1.0
_SAID_CHARS = 1000


class ShellError(ProviderError):
    """`said` is the end of what the command printed. It may quote the input, so it is kept out of the error's text."""

    def __init__(self, cause: str, said: str = "", exit_status: int | None = None) -> None:
        super().__init__(cause)
        self.said = said
        self.exit_status = exit_status


@dataclass(frozen=True)
class ShellCommand:
    """The input is a file at `{input_path}` or else standard input; the output, `{output_path}` or standard output.

    It runs in the config file's folder, where every other relative path of the config starts.
    """

    template: str
    config: Config
    timeout_s: float
    input_suffix: str
    output_suffix: str
    env_passthrough: Sequence[str] = ()
    max_output_bytes: int = 32 << 20

    @cached_property
    def reads_stdin(self) -> bool:
        return placeholders(self.template).isdisjoint(_INPUT_NAMES)

    @cached_property
    def writes_stdout(self) -> bool:
        return "output_path" not in placeholders(self.template)

    @cached_property
    def environment(self) -> dict[str, str]:
        """Ours, less every variable that is named like a secret or holds a known one."""
        secrets = self.config.secrets
        for provider in self.config.providers.values():
            secrets.get(provider.key_env or "")  # makes a key known, whatever its variable is called
        harmless = {
            name: value
            for name, value in os.environ.items()
            if not _SECRET_NAME.search(name) and logs.redact(value) == value
        }
        return harmless | {name: value for name in self.env_passthrough if (value := secrets.get(name))}

    async def run(self, data: bytes, values: Mapping[str, str]) -> bytes:
        """`values` fills the other placeholders. Raises ShellError."""
        async with aclosing(ShellCall(self, values)) as call:
            return await call.finish(data)


class ShellCall:
    """One process of a command. It starts now, and its deadline runs from `finish`.

    A command that reads standard input runs at once. For one that takes a file, only its shell does.
    """

    def __init__(self, command: ShellCommand, values: Mapping[str, str]) -> None:
        self._command = command
        self._folder: Path | None = None
        try:
            self._process = self._start(dict(values))
        except OSError as error:
            self._remove_folder()
            raise ShellError(f"the command could not start: {error.strerror}") from None

    @property
    def has_exited(self) -> bool:
        return self._process.exit_status is not None

    @property
    def said(self) -> str:
        """The end of standard error, and of standard output unless that is the result."""
        remarks = b"" if self._command.writes_stdout else self._process.stdout[-_SAID_CHARS:]
        return logs.redact((remarks + self._process.stderr_tail).decode(errors="replace")).strip()[-_SAID_CHARS:]

    async def finish(self, data: bytes) -> bytes:
        process = self._process
        process.send(data if self._command.reads_stdin else self._write_input(data))
        deadline = asyncio.get_running_loop().time() + self._command.timeout_s
        while not await self._ends_within(_SIZE_CHECK_S) and not self._has_flooded():
            if asyncio.get_running_loop().time() > deadline:
                raise ShellError(f"the command timed out after {self._command.timeout_s:g} s", self.said)
        if self._has_flooded():
            raise ShellError(f"the command wrote more than {self._command.max_output_bytes >> 20} MB")
        if status := process.exit_status:
            how = f"exited with status {status}" if status > 0 else f"was ended by signal {-status}"
            raise ShellError(f"the command {how}", self.said, status)
        if self._command.writes_stdout:
            return bytes(process.stdout)
        if not (self._output_path.is_file() and os.access(self._output_path, os.R_OK)):
            raise ShellError("the command wrote no file at {output_path}", self.said)
        return self._output_path.read_bytes()

    async def aclose(self) -> None:
        try:
            self._process.kill()
            await self._ends_within(_KILL_WAIT_S)
        finally:
            self._remove_folder()

    @property
    def _input_path(self) -> Path:
        assert self._folder
        return self._folder / f"input{self._command.input_suffix}"

    @property
    def _output_path(self) -> Path:
        assert self._folder
        return self._folder / f"output{self._command.output_suffix}"

    def _start(self, values: dict[str, str]) -> ProcessGroup:
        command, home = self._command, self._command.config.path.parent
        if not (command.reads_stdin and command.writes_stdout):
            self._folder = Path(tempfile.mkdtemp(prefix="voicegw-"))
            values |= dict.fromkeys(_INPUT_NAMES, str(self._input_path)) | {"output_path": str(self._output_path)}
        line = ("" if command.reads_stdin else _WAIT_FOR_FILE) + fill(command.template, values)
        return ProcessGroup(
            line, home if home.is_dir() else None, command.environment, command.max_output_bytes, self._folder
        )

    def _write_input(self, data: bytes) -> bytes:
        """Returns the line that the shell waits for."""
        try:
            self._input_path.write_bytes(data)
        except OSError as error:
            raise ShellError(f"the command's input could not be written: {error.strerror}") from None
        return b"\n"

    async def _ends_within(self, seconds: float) -> bool:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._process.ended.wait()
        return self._process.ended.is_set()

    def _has_flooded(self) -> bool:
        if self._process.has_flooded:
            return True
        try:
            return bool(self._folder) and self._output_path.stat().st_size > self._command.max_output_bytes
        except OSError:
            return False

    def _remove_folder(self) -> None:
        if self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)
