"""What every section of the config has in common."""

import os
import re
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, AliasChoices, BaseModel, ConfigDict, ValidationInfo, model_validator

_SECRET_NAME = re.compile(r"(\w*bot_)?token|\w+_api_key", re.IGNORECASE)
_LONGEST_KEY = 40


def _beside_config(path: Path, info: ValidationInfo) -> Path:
    folder: Path = (info.context or {}).get("folder", Path.cwd())
    return folder / os.path.expanduser(path)  # noqa: PTH111 (Path's version raises for an unknown ~user)


# A relative path starts at the config file's folder, so it means the same from any working directory.
ConfigPath = Annotated[Path, AfterValidator(_beside_config)]
ProviderName = Annotated[str, AfterValidator(str.lower)]


def nearest(word: str, valid: list[str]) -> str:
    """A hint that names the closest valid word, or all of them."""
    by_lower = {name.lower(): name for name in valid}
    close = get_close_matches(word.lower(), by_lower, n=1, cutoff=0.5)
    return f"did you mean '{by_lower[close[0]]}'?" if close else f"valid names are {', '.join(valid)}"


def _unknown_key(key: str, valid: list[str]) -> str:
    # With no space after the colon, YAML takes a name and its value for one key, and the value may be a secret.
    name, *value = re.split(r"[:=]", key, maxsplit=1)
    if _SECRET_NAME.fullmatch(name):
        return f"'{name}' does not go in the config; put TELEGRAM_BOT_TOKEN and API keys in a .env file beside it"
    if value and name.lower() in valid:
        return f"'{name}' needs a colon and a space before its value"
    return f"unknown key '{name[:_LONGEST_KEY]}'; {nearest(name, valid)}"


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    @classmethod
    def valid_keys(cls) -> list[str]:
        keys: list[str] = []
        for name, field in cls.model_fields.items():
            aliases = field.validation_alias
            keys += map(str, aliases.choices) if isinstance(aliases, AliasChoices) else [name]
        return keys

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, raw: Any) -> Any:
        if not isinstance(raw, dict):
            return raw
        valid, names = cls.valid_keys(), [str(key).lower() for key in raw]
        for key, name in zip(raw, names, strict=True):
            if name not in valid:
                raise ValueError(_unknown_key(str(key), valid))
            if names.count(name) > 1:
                raise ValueError(f"'{name}' appears twice")
        # A key with nothing after its colon keeps its default.
        given = {str(key).lower(): value for key, value in raw.items() if value is not None}
        for field in cls.model_fields.values():
            if isinstance(aliases := field.validation_alias, AliasChoices):
                twins = [str(alias) for alias in aliases.choices if alias in given]
                if len(twins) > 1:
                    raise ValueError(f"{' and '.join(twins)} mean the same; keep one")
        return given
