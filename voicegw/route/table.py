"""The shipped look-up tables. They are memory-mapped, so a table costs only the pages that are read."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

import marisa_trie

FOLDER = Path(__file__).parent / "tables"


class Table:
    """Maps a key to any number of text values."""

    def __init__(self, path: Path) -> None:
        self._trie = marisa_trie.Trie().mmap(str(path))

    def all(self, key: str) -> list[str]:
        return [row[len(key) + 1 :] for row in self._trie.keys(key + "\t")]

    def get(self, key: str) -> str | None:
        values = self.all(key)
        return values[0] if values else None

    def has_key_starting(self, start: str) -> bool:
        return next(self._trie.iterkeys(start), None) is not None


@cache
def table(name: str) -> Table:
    return Table(FOLDER / f"{name}.marisa")


def write_table(name: str, rows: Iterable[tuple[str, str]]) -> None:
    # A new file takes the old one's place, since a running process may have that one mapped.
    draft = FOLDER / f"{name}.draft"
    marisa_trie.Trie([f"{key}\t{value}" for key, value in rows]).save(str(draft))
    draft.replace(draft.with_suffix(".marisa"))
    table.cache_clear()
