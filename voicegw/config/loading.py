"""Reads the config file and reports the first mistake in one line."""

import os
from pathlib import Path
from typing import Any

import platformdirs
import yaml
from pydantic import ValidationError

from voicegw.config.root import Config
from voicegw.config.secrets import Secrets
from voicegw.errors import ConfigError


def default_config_path() -> Path:
    named = os.environ.get("VOICEGW_CONFIG")
    return Path(named) if named else platformdirs.user_config_path("voicegw") / "config.yaml"


def load_config(path: Path | None = None) -> Config:
    """With no path, the default file is read if it exists."""
    source = (path or default_config_path()).absolute()
    is_optional = path is None and "VOICEGW_CONFIG" not in os.environ
    raw = {} if is_optional and not source.exists() else read_yaml(source)
    return parse_config(raw, source, Secrets.load(source.parent))


def parse_config(raw: Any, path: Path, secrets: Secrets) -> Config:
    """Validates `raw` as if it had been read from `path`."""
    try:
        return Config.model_validate(raw or {}, context={"folder": path.parent, "path": path, "secrets": secrets})
    except ValidationError as invalid:
        first = invalid.errors()[0]
        where = ".".join(str(part) for part in first["loc"])
        problem = "expected keys with values" if first["type"] == "model_type" else first["msg"]
        raise ConfigError(": ".join(filter(None, [str(path), where, problem.removeprefix("Value error, ")]))) from None


class _Loader(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        # PyYAML would keep the second block and silently drop the first.
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value in seen:
                raise yaml.MarkedYAMLError(problem=f"'{key.value}' appears twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def read_yaml(path: Path) -> Any:
    try:
        return yaml.load(path.read_bytes(), _Loader)
    except OSError as error:
        raise ConfigError(f"cannot read {path}: {error.strerror}") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise ConfigError(f"{path}, line {line}: {error.problem}") from None
    except yaml.YAMLError:
        raise ConfigError(f"{path} is not UTF-8 text", fix="Save it as UTF-8.") from None
