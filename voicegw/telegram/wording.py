"""The bot's own words, in English and Malayalam."""

import tomllib
from importlib.resources import files

LINES: dict[str, dict[str, str]] = tomllib.loads((files(__package__) / "wording.toml").read_text(encoding="utf-8"))


def word(line: str, language: str | None, /, **fields: object) -> str:
    """A line is in both languages at once where we cannot tell which one the user spoke."""
    return (LINES[line].get("both") or LINES[line]["ml" if language == "ml" else "en"]).format(**fields)
