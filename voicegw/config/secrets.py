"""Secrets, from the environment, then systemd's credentials, then a `.env` beside the config."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from dotenv import dotenv_values

from voicegw import logs
from voicegw.errors import ConfigError


@dataclass(frozen=True)
class Secrets:
    stored: Mapping[str, str] = field(default_factory=dict, repr=False)  # all that is not from the environment

    @classmethod
    def load(cls, folder: Path) -> "Secrets":
        stored = read_env_file(folder / ".env")
        if credentials := os.environ.get("CREDENTIALS_DIRECTORY"):
            for path in sorted(Path(credentials).iterdir()):
                if path.name == "env" or path.suffix == ".env":
                    stored |= read_env_file(path)
                elif path.name.isupper():
                    stored[path.name] = path.read_text(encoding="utf-8-sig").strip()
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


def read_env_file(path: Path) -> dict[str, str]:
    try:
        values = dotenv_values(path, encoding="utf-8-sig", interpolate=False)
    except UnicodeDecodeError:
        raise ConfigError(f"{path} is not UTF-8 text", fix="Save it as UTF-8.") from None
    except OSError as error:
        raise ConfigError(f"cannot read {path}: {error.strerror}") from None
    return {name: value.strip() for name, value in values.items() if value}
