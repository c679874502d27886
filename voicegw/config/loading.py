"""Reads the config file and reports the first mistake in one line."""

import os
from pathlib import Path
from typing import Any

import platformdirs
from pydantic import ValidationError

from voicegw.config.root import Config
from voicegw.config.secrets import Secrets
from voicegw.config.yaml_file import read_yaml
from voicegw.errors import ConfigError


def default_config_path() -> Path:
    named = os.environ.get("VOICEGW_CONFIG")
    return Path(named) if named else platformdirs.user_config_path("voicegw") / "config.yaml"


def load_config(path: Path | None = None) -> Config:
    """With no path, the default file is read if it exists."""
    source = (path or default_config_path()).absolute()
    is_optional = path is None and not os.environ.get("VOICEGW_CONFIG")
    raw = {} if is_optional and not source.exists() else read_yaml(source)
    return parse_config(raw, source, Secrets.load(source.parent))


def parse_config(raw: Any, path: Path, secrets: Secrets) -> Config:
    """Validates `raw` as if it had been read from `path`."""
    raw = {} if raw is None else raw
    try:
        return Config.model_validate(raw, context={"folder": path.parent, "path": path, "secrets": secrets})
    except ValidationError as invalid:
        first = invalid.errors()[0]
        where = ".".join(str(part) for part in first["loc"])
        problem = "expected keys with values" if first["type"] == "model_type" else first["msg"]
        # A validator may quote the value that it refuses, and that may be a secret pasted in the wrong place.
        said = secrets.redact(": ".join(filter(None, [where, problem.removeprefix("Value error, ")])))
        raise ConfigError(f"{path}: {said}") from None
