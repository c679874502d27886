"""Secrets, from the environment, then systemd's credentials, then a `.env` beside the config."""

import io
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from dotenv.parser import parse_stream

from voicegw import logs
from voicegw.errors import ConfigError

_MOST_BYTES = 2**20
_NAMED_LIKE_A_SECRET = re.compile(r"KEY|TOKEN|SECRET|PASS|DATABASE_URL")


@dataclass(frozen=True)
class Secrets:
    stored: Mapping[str, str] = field(default_factory=dict, repr=False)  # all that is not from the environment

    @classmethod
    def load(cls, folder: Path) -> "Secrets":
        beside, credentials = folder / ".env", os.environ.get("CREDENTIALS_DIRECTORY")
        # Under systemd only root may read that file, and the service gets it as a credential.
        stored = {} if credentials and not os.access(beside, os.R_OK) else read_env_file(beside)
        for path in sorted(Path(credentials).iterdir()) if credentials else []:
            if path.name == "env" or path.suffix == ".env":
                stored |= read_env_file(path)
            elif path.name.isupper():
                stored[path.name] = _read_text(path).strip()
        return cls(stored)

    def get(self, name: str) -> str | None:
        value = os.environ.get(name, "").strip() or self.stored.get(name)
        logs.hide([value or ""])
        return value or None

    def require(self, name: str, needed_by: str) -> str:
        if not (value := self.get(name)):
            raise ConfigError(
                f"{needed_by} needs {name}, which is not set",
                fix="Put it in the environment or in a .env file beside the config.",
            )
        return value

    def redact(self, text: str) -> str:
        """Like `logs.redact`, and covers the secrets that nothing has asked for yet."""
        for name in {*os.environ, *self.stored}:
            if _NAMED_LIKE_A_SECRET.search(name):
                self.get(name)
        return logs.redact(text)


def read_env_file(path: Path) -> dict[str, str]:
    """A missing file is an empty one. `${...}` is left as it is, since a key may hold those characters."""
    values = {}
    for entry in parse_stream(io.StringIO(_read_text(path))):
        # A line that is skipped would come back as "not set", with no hint of why.
        if entry.error or (entry.key and (entry.value is None or not entry.key.isidentifier())):
            typed = entry.original.string
            line = entry.original.line + typed.removesuffix(typed.lstrip()).count("\n")
            raise ConfigError(f"{path}, line {line}: expected NAME=value, with any quote closed")
        if entry.key and (value := (entry.value or "").strip()):
            if value[0] in "“‘":
                raise ConfigError(f"{path}: {entry.key} is in curly quotes", fix="Remove them.")
            values[entry.key] = value
    return values


def _read_text(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(_MOST_BYTES + 1)
    except (FileNotFoundError, IsADirectoryError):  # some people call their virtualenv .env
        return ""
    except UnicodeDecodeError:
        raise ConfigError(f"{path} is not UTF-8 text", fix="Save it as UTF-8.") from None
    except OSError as error:
        raise ConfigError(f"cannot read {path}: {error.strerror}") from None
    if len(text) > _MOST_BYTES:
        raise ConfigError(f"{path} is over 1 MB, too large for a file of secrets")
    return text
