"""Swaps a provider's script for a candidate that passed a trial, and swaps it back."""

import os
import shlex
import stat
from pathlib import Path

from voicegw.config import Config
from voicegw.config.section import nearest
from voicegw.config.tts import SHIPPED
from voicegw.errors import ConfigError, InputError, ProviderError
from voicegw.health import Health
from voicegw.speak.engines import Engine, build_engine
from voicegw.speak.phrases import ONE_OF_EACH_ROUTE
from voicegw.speak.provider import Provider
from voicegw.speak.script_files import is_script, write_atomically
from voicegw.speak.trial import try_out

_KEPT_VERSIONS = 20


class Installer:
    """Works through files alone, so a running gateway needs no signal."""

    def __init__(self, config: Config, name: str) -> None:
        if name not in (known := sorted({*SHIPPED, *config.tts.providers})):
            raise ConfigError(f"unknown provider '{name}'; {nearest(name, known)}")
        self._config = config
        self.engine = build_engine(name, config)
        self._word, self.script = _script_of(self.engine)
        self._history = config.data_dir / "tts" / "previous" / name

    async def install(self, candidate: Path) -> str:
        """Returns what the trial found. If it fails, nothing has changed."""
        content = candidate.read_bytes()
        mode = stat.S_IMODE(self.script.stat().st_mode)
        # Beside the script, the candidate finds the same neighbouring files as it will once it is installed.
        draft = self.script.with_name(f".candidate-{os.getpid()}-{self.script.name}")
        write_atomically(draft, content, mode)
        try:
            report = await self._try_out(draft, candidate, content)
        finally:
            draft.unlink()
        if (current := self.script.read_bytes()) != content:
            self._keep(current)
            write_atomically(self.script, content, mode)
        return report

    def roll_back(self) -> None:
        if not (kept := self._kept()):
            raise InputError(f"no earlier script of {self.engine.name} is kept; `tts install` keeps one each time")
        write_atomically(self.script, kept[-1].read_bytes(), stat.S_IMODE(self.script.stat().st_mode))
        kept[-1].unlink()

    async def _try_out(self, draft: Path, candidate: Path, content: bytes) -> str:
        engine = build_engine(self.engine.name, self._config)
        engine.command = _with_script(engine.command, self._word, draft)
        provider = Provider(engine, self._config, Health())
        try:
            return await try_out(provider, ONE_OF_EACH_ROUTE)
        except ProviderError as error:
            is_from_windows = content.partition(b"\n")[0].endswith(b"\r") or content.startswith(b"\xef\xbb\xbf")
            fix = "Save it with Unix line endings and no byte order mark." if is_from_windows else ""
            raise InputError(f"{candidate} was not installed: {error}", fix=fix) from None
        finally:
            await provider.aclose()

    def _kept(self) -> list[Path]:
        return sorted(self._history.glob("[0-9]*"))

    def _keep(self, content: bytes) -> None:
        kept = self._kept()
        write_atomically(self._history / f"{int(kept[-1].name) + 1 if kept else 1:06}", content, 0o600)
        for old in kept[: 1 - _KEPT_VERSIONS]:
            old.unlink()


def _script_of(engine: Engine) -> tuple[str, Path]:
    """The script that the command names by a path; one found on PATH belongs to some other package."""
    # Wrappers that only run the script seldom have a suffix.
    for word, path in sorted(engine.programs().items(), key=lambda program: not program[1].suffix):
        if is_script(path) and ("/" in word or path.suffix):
            return word, path
    fix = "Put the command in a script file, and name that file by its path."
    raise ConfigError(f"tts.providers.{engine.name}.command names no script file that exists", fix=fix)


def _with_script(command: str, word: str, draft: Path) -> str:
    """The command with `draft` for the script that `word` names."""
    for spelling in (shlex.quote(word), f"'{word}'", f'"{word}"', word):
        if spelling in command:
            return command.replace(spelling, shlex.quote(str(draft)))
    raise ConfigError(f"cannot find {word} in the command", fix="Write the script's path whole, in one pair of quotes.")
