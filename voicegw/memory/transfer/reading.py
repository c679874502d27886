"""Reads a history file: JSON Lines, a JSON list of the same messages, or Telegram Desktop's export."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, TextIO
from zoneinfo import ZoneInfo

from voicegw.errors import InputError
from voicegw.memory.entries import Entry, Role
from voicegw.memory.transfer import telegram_desktop
from voicegw.memory.transfer.moments import read_moment

MAX_TEXT_CHARS = 1_000_000
_ROLES: dict[str, Role] = {"user": "user", "assistant": "assistant"}
_YEARS = range(1970, 9000)


def read_history(file: TextIO, zone: ZoneInfo, bot_id: str | None) -> list[Entry]:
    """Raises InputError, naming the first line or message at fault."""
    try:
        entries = list(_entries(_located_messages(file, bot_id), zone))
    except UnicodeDecodeError:
        raise InputError("the file is not UTF-8 text", fix="Save it as UTF-8.") from None
    if not entries:
        raise InputError("the file holds no messages")
    return entries


def _located_messages(file: TextIO, bot_id: str | None) -> Iterator[tuple[str, Any]]:
    lines = ((number, line) for number, line in enumerate(file, 1) if line.strip())
    number, line = next(lines, (1, "[]"))
    if line.strip() == "{" or line.lstrip().startswith("[") or _is_export(line):
        document = _parse(line + file.read(), number)
        if isinstance(document, list):
            return ((f"message {position}", message) for position, message in enumerate(document, 1))
        return telegram_desktop.messages(document, bot_id) if "role" not in document else iter([("line 1", document)])
    return ((f"line {number}", _parse(line.rstrip(), number)) for number, line in chain([(number, line)], lines))


def _is_export(first_line: str) -> bool:
    return ('"messages":' in first_line or '"chats":' in first_line) and '"role"' not in first_line[:200]


def _parse(text: str, first_line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        where = f"line {first_line + error.lineno - 1}, column {error.colno}"
        fix = "Expected one JSON object a line, or Telegram Desktop's result.json."
        raise InputError(f"{where}: not JSON ({error.msg.removesuffix(' at').lower()})", fix=fix) from None
    except (RecursionError, ValueError):
        raise InputError(f"line {first_line}: too deeply nested, or holds too long a number") from None


def _entries(located: Iterable[tuple[str, Any]], zone: ZoneInfo) -> Iterator[Entry]:
    for where, message in located:
        try:
            yield _entry(message, zone)
        except ValueError as error:
            raise InputError(f"{where}: {error}") from None


def _entry(message: Any, zone: ZoneInfo) -> Entry:
    if not isinstance(message, dict):
        raise ValueError('expected an object with "role", "text" and "time"')
    fields = {key.strip().lower(): value for key, value in message.items()}
    role, text = _text(fields, "role"), _text(fields, "text")
    if (known_role := _ROLES.get(role.strip().lower())) is None:
        raise ValueError(f'"role" is {role[:40]!r}; expected "user" or "assistant"')
    if len(text) > MAX_TEXT_CHARS:
        raise ValueError(f'"text" is over {MAX_TEXT_CHARS:,} characters')
    speaker = None if fields.get("speaker") is None else _text(fields, "speaker").strip() or None
    if isinstance(source_id := fields.get("id"), float) and source_id.is_integer():
        source_id = int(source_id)
    if not (source_id is None or type(source_id) in (str, int)):
        raise ValueError('"id" must be a string or a whole number')
    return Entry(known_role, text, _time(fields.get("time"), zone), speaker, source_id=source_id)


def _text(fields: dict[str, Any], name: str) -> str:
    if not isinstance(value := fields.get(name), str):
        raise ValueError(f'"{name}" is missing' if value is None else f'"{name}" must be a string')
    return value


def _time(written: Any, zone: ZoneInfo) -> float:
    if written is None:
        raise ValueError('"time" is missing')
    try:
        moment = read_moment(written if isinstance(written, str) else "")
    except ValueError as error:
        raise ValueError(f'"time" is {str(written)[:40]!r}; {error}') from None
    if moment.year not in _YEARS:
        raise ValueError(f'"time" is in the year {moment.year}')
    return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).timestamp()
