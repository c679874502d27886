"""A Hermes home's config and secrets, and the record of what was taken from them."""

import re
from pathlib import Path
from typing import Any

from voicegw.config.secrets import read_env_file
from voicegw.config.section import Section
from voicegw.config.yaml_file import read_yaml
from voicegw.errors import ConfigError
from voicegw.exchange import Json
from voicegw.operating.draft import Draft, dig


class Home:
    def __init__(self, folder: Path, draft: Draft) -> None:
        if not any((folder / name).is_file() for name in ("config.yaml", "state.db")):
            raise ConfigError(f"{folder} has no config.yaml or state.db", fix="Name Hermes's home, such as ~/.hermes.")
        if folder.resolve() == draft.path.parent.resolve():
            raise ConfigError("the new config would go among Hermes's own files", fix="Give --config another folder.")
        self.folder, self.draft = folder, draft
        self.changed: list[str] = []
        self.left_out: list[str] = []
        self._config = as_block(read_yaml(folder / "config.yaml") if (folder / "config.yaml").exists() else None)
        self._env = read_env_file(folder / ".env")
        self._taken: set[str] = set()

    def take(self, dotted_key: str) -> Any:
        self._taken.add(dotted_key)
        return dig(self._config, dotted_key)

    def take_variable(self, name: str) -> str | None:
        self._taken.add(name)
        return self._env.get(name)

    def variables_in(self, text: str) -> list[str]:
        return sorted(self._env.keys() & set(re.findall(r"\w+", text)))

    def carry_secret(self, name: str) -> None:
        if value := self.take_variable(name):
            self.draft.secrets[name] = value

    def move_to_secrets(self, value: Any, *name_parts: str) -> str:
        """Keeps a value that was written in Hermes's config out of ours. Returns the `${NAME}` that stands for it."""
        if "${" in (text := str(value).lower() if isinstance(value, bool) else str(value)):
            return text
        name = re.sub(r"^(?=\d)|[^A-Z0-9]+", "_", "_".join(name_parts).upper())
        while self.draft.secrets.get(name, self._env.get(name, text)) != text:
            name += "_2"
        self.draft.secrets[name] = text
        return f"${{{name}}}"

    def fit(self, block: Any, section: type[Section], source: str) -> Json:
        """The block's keys that are set and that `section` has."""
        given = {str(key): value for key, value in as_block(block).items() if value not in (None, "", {}, [])}
        valid = section.valid_keys()
        self.left_out += [f"{source}.{key}" for key in given if key.lower() not in valid]
        return {key.lower(): value for key, value in given.items() if key.lower() in valid}

    def adopt(self, dotted_key: str, value: Any, source: str) -> bool:
        """A value that our config would refuse is left out, with the reason."""
        if not value:
            return False
        (trial := self.draft.copy()).set(dotted_key, value)
        try:
            trial.config()
        except ConfigError as error:
            self.left_out.append(f"{source} ({error.cause.removeprefix(f'{trial.path}: ')})")
            return False
        self.draft.set(dotted_key, value)
        return True

    def untaken_keys(self) -> list[str]:
        def within(block: Json, prefix: str) -> list[str]:
            keys = []
            for key, value in block.items():
                if (dotted := f"{prefix}{key}") in self._taken or value in (None, "", {}, []) or dotted[0] == "_":
                    continue
                is_partly_taken = any(taken.startswith(f"{dotted}.") for taken in self._taken)
                keys += within(as_block(value), f"{dotted}.") if is_partly_taken else [dotted]
            return keys

        return within(self._config, "")

    def untaken_variables(self) -> list[str]:
        return [name for name in self._env if name not in self._taken]


def as_block(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def plain_name(name: object) -> str:
    """A dot would split the name in a dotted key."""
    return re.sub(r"[\s.]+", "-", str(name).strip())
