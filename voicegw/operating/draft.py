"""A config and its secrets that are not on disk yet."""

import copy
import shutil
from dataclasses import dataclass, field
from functools import reduce
from itertools import count
from pathlib import Path
from typing import Any

import dotenv
import yaml

from voicegw.config import Config, parse_config
from voicegw.config.secrets import Secrets, read_env_file
from voicegw.exchange import Json
from voicegw.speak.script_files import write_atomically

_HEADER = "# Every key is optional. Secrets are in .env, beside this file. After a change, run: voicegw doctor\n"


@dataclass
class Draft:
    path: Path
    settings: Json = field(default_factory=dict)
    secrets: dict[str, str] = field(default_factory=dict, repr=False)

    @property
    def env_path(self) -> Path:
        return self.path.with_name(".env")

    def get(self, dotted_key: str) -> Any:
        return dig(self.settings, dotted_key)

    def set(self, dotted_key: str, value: Any) -> None:
        *parents, last = dotted_key.split(".")
        reduce(lambda block, key: block.setdefault(key, {}), parents, self.settings)[last] = value

    def copy(self) -> "Draft":
        return copy.deepcopy(self)

    def config(self) -> Config:
        """As it will be read once written. Raises ConfigError."""
        return parse_config(self.settings, self.path, Secrets(read_env_file(self.env_path) | self.secrets))

    def secrets_replaced(self) -> list[str]:
        present = read_env_file(self.env_path)
        return [name for name, value in self.secrets.items() if present.get(name, value) != value]

    def write(self) -> list[Path]:
        """Other lines of an existing `.env` stay. Returns the copies kept of what was overwritten."""
        overwritten = [self.path] * self.path.exists() + [self.env_path] * bool(self.secrets_replaced())
        kept = [_keep_copy(path) for path in overwritten]
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.env_path.touch(mode=0o600)
        self.env_path.chmod(0o600)
        for name, value in self.secrets.items():
            dotenv.set_key(self.env_path.resolve(), name, value)
        ordered = {key: self.settings[key] for key in Config.model_fields if self.settings.get(key)}
        text = yaml.dump(ordered, Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=120) if ordered else ""
        write_atomically(self.path, (_HEADER + text).encode(), 0o600)
        return kept


def dig(block: Any, dotted_key: str) -> Any:
    """The value at that key, or None."""
    return reduce(lambda inner, key: inner.get(key) if isinstance(inner, dict) else None, dotted_key.split("."), block)


def _keep_copy(path: Path) -> Path:
    kept = next(spare for number in count(1) if not (spare := path.with_name(f"{path.name}.{number}.bak")).exists())
    kept.touch(mode=0o600)
    return shutil.copyfile(path, kept)


class _Dumper(yaml.SafeDumper):
    """Writes as a person would: plain lists on one line, and long text as a block."""

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_words(self, text: str) -> yaml.Node:
        return self.represent_scalar("tag:yaml.org,2002:str", text, style="|" if "\n" in text else None)

    def represent_items(self, items: list[Any]) -> yaml.Node:
        is_plain = not any(isinstance(item, dict) for item in items)
        return self.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=is_plain)


_Dumper.add_representer(str, _Dumper.represent_words)
_Dumper.add_representer(list, _Dumper.represent_items)
