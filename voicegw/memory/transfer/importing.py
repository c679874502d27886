"""Adds messages from elsewhere to a chat's history, all or nothing and never twice."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from sqlalchemy import Connection, func, select

from voicegw.exchange import ChatKey
from voicegw.memory import conversations, history
from voicegw.memory.entries import Entry, Place, storable
from voicegw.memory.recall.indexer import index_all_words
from voicegw.storage.database import Database
from voicegw.storage.tables.memory import turns

_ROWS_AT_ONCE = 10_000

# Hears the name of a stage, how much of it is done, and how much there is.
Progress = Callable[[str, int, int], object]


@dataclass(frozen=True)
class Imported:
    added: int
    already_there: int
    without_text: int  # such as photos and voice notes, which are left out


def import_entries(
    database: Database, chat: ChatKey, entries: Sequence[Entry], on_progress: Progress = lambda *_: None
) -> Imported:
    """Blocks. The messages are stored in one transaction; indexing follows, and resumes if it is interrupted."""
    given, entries = len(entries), [entry for entry in entries if entry.text.strip()]
    if not entries:
        return Imported(0, 0, given)
    if entries[0].time > entries[-1].time:
        entries.reverse()  # so that a question and an answer with one time swap back too
        entries.sort(key=lambda entry: entry.time)
    with database.writing() as connection:
        added = _store(connection, chat, entries, on_progress)
    index_all_words(database, chat, lambda done, total: on_progress("Indexing", done, total))
    return Imported(added, len(entries) - added, given - len(entries))


def _store(connection: Connection, chat: ChatKey, entries: Sequence[Entry], on_progress: Progress) -> int:
    state = conversations.lock(connection, chat)
    new = _unknown(connection, chat, entries)
    # What is older than the chat's last message must not pass for its latest turns.
    latest = connection.scalar(select(func.max(turns.c.time)).where(turns.c.chat == chat)) or 0
    first_newer = next((at for at, entry in enumerate(new) if entry.time >= latest), len(new))
    parts: dict[Place, list[Entry]] = {"archive": new[:first_newer], "thread": new[first_newer:]}
    stored = 0
    for place, part in parts.items():
        for at in range(0, len(part), _ROWS_AT_ONCE):
            rows = part[at : at + _ROWS_AT_ONCE]
            history.append(connection, replace(state, turn_count=state.turn_count + stored), rows, place)
            on_progress("Storing", stored := stored + len(rows), len(new))
    return stored


def _unknown(connection: Connection, chat: ChatKey, entries: Sequence[Entry]) -> list[Entry]:
    """Matches by role, second and text, since ids may be absent or reused. Twins within one file are both kept."""
    first, last = min(entry.time for entry in entries), max(entry.time for entry in entries)
    stored = select(turns.c.role, turns.c.time, turns.c.text).where(
        turns.c.chat == chat, turns.c.time.between(first - 1, last + 1)
    )
    rows = connection.execute(stored.execution_options(yield_per=_ROWS_AT_ONCE))
    known = Counter(_fingerprint(*row) for row in rows)
    if not known:
        return list(entries)
    unknown = []
    for entry in entries:
        if known[fingerprint := _fingerprint(entry.role, entry.time, storable(entry.text))]:
            known[fingerprint] -= 1
        else:
            unknown.append(entry)
    return unknown


def _fingerprint(role: str, time: float, text: str) -> int:
    # A 64-bit hash stands in for the text, so that a million of them fit in memory.
    return hash((role, int(round(time, 6)), text))
