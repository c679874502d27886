"""The user's pronunciation file: one `word = spelling` a line. It is read again whenever it changes."""

import re
import threading
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import structlog

from voicegw.errors import InputError
from voicegw.route.letters import MALAYALAM, unify
from voicegw.route.scripts import fold

_MOST_BYTES = 1_000_000
_LONGEST_ENTRY_CHARS = 100  # on each side
_SCRIPT_PREFIX = "script:"
_FIRST_PART = re.compile(f"[A-Za-z0-9]+|[{MALAYALAM}\u200c\u200d]+|.", re.DOTALL)
_INSIDE_A_WORD = re.compile(f"(?<=[A-Za-z0-9])[A-Za-z0-9]|(?<=[{MALAYALAM}])[{MALAYALAM}]")
_IS_MALAYALAM = re.compile(f"[{MALAYALAM}]")
_SEPARATOR = re.compile(r"\s*(?:=|\t)\s*")

log = structlog.get_logger()


class Spellings:
    """Finds listed words and phrases in a text, whatever their letter case."""

    def __init__(self) -> None:
        self._by_first_part: defaultdict[str, dict[str, str]] = defaultdict(dict)

    def add(self, word: str, spelling: str) -> None:
        self._by_first_part[_first_part(word, 0)][word] = spelling

    def has_start_of(self, word: str) -> bool:
        return bool(self._by_first_part) and any(word[:end].lower() in self._by_first_part for end in range(len(word)))

    def find(self, text: str, start: int) -> tuple[str, str] | None:
        """The longest entry that starts here: as the text has it, and its spelling."""
        entries = self._by_first_part.get(_first_part(text, start)) if self._by_first_part else None
        if not entries or _INSIDE_A_WORD.match(text, start):
            return None
        for end in range(min(len(text), start + _LONGEST_ENTRY_CHARS), start, -1):
            if not _INSIDE_A_WORD.match(text, end) and (spelling := entries.get(_key(text[start:end]))):
                return text[start:end], spelling
        return None

    def replace(self, text: str, *, unless_in: "Spellings | None" = None) -> str:
        if not self._by_first_part:
            return text
        parts, position = [], 0
        while position < len(text):
            found = None if unless_in and unless_in.find(text, position) else self.find(text, position)
            written, said = found or (text[position], text[position])
            parts.append(said)
            position += len(written)
        return "".join(parts)


@dataclass
class Pronunciations:
    in_malayalam: Spellings = field(default_factory=Spellings)  # for the Malayalam voice
    respellings: Spellings = field(default_factory=Spellings)  # in any other script, for every voice
    script_languages: dict[str, str] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)


class PronunciationFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._version: tuple[int, ...] | None = None
        self._pronunciations = Pronunciations()
        self._writing = threading.Lock()

    def current(self) -> Pronunciations:
        """Never fails: a bad line or an unreadable file is logged and listed in `problems`, and the reply goes on."""
        try:
            status = self._path.stat()
        except OSError:
            return Pronunciations()
        version = (status.st_ino, status.st_mtime_ns, status.st_size)
        if version != self._version:
            try:
                self._pronunciations = _parse(self._lines())
            except InputError as error:
                self._pronunciations.problems = [str(error)]
            self._version = version
            for problem in self._pronunciations.problems[:10]:
                log.warning("pronunciation ignored", file=str(self._path), cause=problem)
        return self._pronunciations

    def set(self, word: str, spelling: str) -> None:
        """Adds an entry, in place of the word's earlier one for the same voice. Other lines stay as they are."""
        new_line = f"{' '.join(word.split())} = {' '.join(spelling.split())}"
        if "=" in word or new_line.startswith("#"):
            raise InputError("A word cannot hold = or start with #")
        slot = _slot(*_entry(new_line))
        with self._writing:
            kept = [line for line in self._lines() if not _fills(line, slot)]
            content = "\n".join([*kept, new_line, ""]).encode()
            if len(content) > _MOST_BYTES:
                raise InputError("The pronunciation file is full", fix=f"Remove entries from {self._path}.")
            target = self._path.resolve()
            draft = target.with_name(f".{target.name}.new")
            try:
                target.parent.mkdir(parents=True, exist_ok=True)
                draft.write_bytes(content)
                draft.replace(target)
            except OSError as error:
                raise InputError(f"Cannot write {self._path}: {error.strerror}") from error

    def _lines(self) -> list[str]:
        try:
            if self._path.stat().st_size > _MOST_BYTES:
                raise InputError(f"{self._path} is over {_MOST_BYTES:,} bytes")
            return self._path.read_text(encoding="utf-8-sig").splitlines()
        except FileNotFoundError:
            return []
        except UnicodeDecodeError as error:
            raise InputError(f"{self._path} is not UTF-8 text", fix="Save it as UTF-8.") from error
        except OSError as error:
            raise InputError(f"Cannot read {self._path}: {error.strerror}") from error


def _parse(lines: list[str]) -> Pronunciations:
    parsed = Pronunciations()
    for number, line in enumerate(lines, 1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        try:
            word, spelling = _entry(line)
        except InputError as error:
            parsed.problems.append(f"line {number}: {error}")
            continue
        if word.startswith(_SCRIPT_PREFIX):
            parsed.script_languages[word.removeprefix(_SCRIPT_PREFIX).strip()] = spelling.lower()
        else:
            (parsed.in_malayalam if _IS_MALAYALAM.search(spelling) else parsed.respellings).add(word, spelling)
    return parsed


def _entry(line: str) -> tuple[str, str]:
    if len(line.strip()) > 4 * _LONGEST_ENTRY_CHARS:
        raise InputError("The line is too long")
    sides = [" ".join(side.split()).strip('"“”') for side in _SEPARATOR.split(line.partition(" #")[0].strip())]
    if len(sides) != 2 or not all(sides):
        raise InputError("Expected a word, then =, then its spelling")
    word, spelling = _key(sides[0]), sides[1]
    if max(len(word), len(spelling)) > _LONGEST_ENTRY_CHARS:
        raise InputError(f"A word and its spelling may each have {_LONGEST_ENTRY_CHARS} characters")
    if not all(any(character.isalnum() for character in side) for side in sides):
        raise InputError("A word and its spelling each need a letter")
    if word.startswith(_SCRIPT_PREFIX) and not re.fullmatch("[A-Za-z]{2,3}", spelling):
        raise InputError("A script needs a language code, such as mr")
    if _IS_MALAYALAM.search(spelling) and re.search(r"[A-Za-z\d]", fold(spelling)):
        raise InputError("A spelling in Malayalam script cannot hold Latin letters or digits")
    return word, spelling


def _slot(word: str, spelling: str) -> tuple[str, bool]:
    return word, bool(_IS_MALAYALAM.search(spelling))


def _fills(line: str, slot: tuple[str, bool]) -> bool:
    try:
        return _slot(*_entry(line)) == slot
    except InputError:
        return False


def _key(text: str) -> str:
    return (text if text.isascii() else unify(fold(text))).lower()


def _first_part(text: str, start: int) -> str:
    return _key(next(_FIRST_PART.finditer(text, start))[0])
