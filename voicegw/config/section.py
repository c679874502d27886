"""What every section of the config has in common."""

from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, AliasChoices, BaseModel, ConfigDict, ValidationInfo, model_validator


def _beside_config(path: Path, info: ValidationInfo) -> Path:
    folder: Path = (info.context or {}).get("folder", Path.cwd())
    return folder / path.expanduser()


# A relative path starts at the config file's folder, so it means the same from any working directory.
ConfigPath = Annotated[Path, AfterValidator(_beside_config)]


def nearest(word: str, valid: list[str]) -> str:
    """A hint that names the closest valid word, or all of them."""
    close = get_close_matches(word.lower(), valid, n=1, cutoff=0.5)
    return f"did you mean '{close[0]}'?" if close else f"valid names are {', '.join(valid)}"


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    @classmethod
    def _valid_keys(cls) -> list[str]:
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
        valid = cls._valid_keys()
        for key in raw:
            if str(key).lower() not in valid:
                raise ValueError(f"unknown key '{key}'; {nearest(str(key), valid)}")
        # A key with nothing after its colon keeps its default.
        given = {str(key).lower(): value for key, value in raw.items() if value is not None}
        for field in cls.model_fields.values():
            if isinstance(aliases := field.validation_alias, AliasChoices):
                twins = [str(alias) for alias in aliases.choices if alias in given]
                if len(twins) > 1:
                    raise ValueError(f"{' and '.join(twins)} mean the same; keep one")
        return given
