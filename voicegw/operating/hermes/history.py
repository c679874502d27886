"""Reads what people and the agent said on Telegram from Hermes's state.db."""

import json
import re
import sqlite3
from collections import defaultdict
from contextlib import closing
from pathlib import Path

from voicegw.errors import InputError
from voicegw.exchange import ChatKey
from voicegw.memory import Entry
from voicegw.telegram.incoming import chat_key

# Rows that are neither active nor compacted were taken back with /undo.
_MESSAGES = """
    SELECT session_id, role, content, timestamp FROM messages
    WHERE role IN ('user', 'assistant') AND content <> '' AND (active OR compacted) ORDER BY id
"""
_MULTIPART = "\0json:"
_GENERAL_TOPIC = "1"  # Hermes's id for a forum's first topic, whose messages Telegram sends with none
_SUMMARY = re.compile(
    r"(?:\A\[CONTEXT (?:COMPACTION|SUMMARY)|\[END OF PRIOR CONTEXT).*?(?:--- END OF CONTEXT SUMMARY[^\n]*|\Z)",
    re.DOTALL,
)
_NOTES = re.compile(r"\A(?:\[(?:System note:|PRIOR CONTEXT)[^\]]*\]\s*)+")
_TRANSCRIPT = re.compile(r'"([^"]+)"')
_COMPACTION_S = 2  # a summary and the copies around it are written in one go


def read_history(state_db: Path) -> tuple[dict[ChatKey, list[Entry]], int]:
    """Each chat's messages, and how many sessions belong to no Telegram chat."""
    try:
        with closing(sqlite3.connect(f"{state_db.absolute().as_uri()}?mode=ro", uri=True)) as connection:
            connection.row_factory = sqlite3.Row
            connection.execute("BEGIN")  # one view, if Hermes is still writing
            chats = _chats_by_session(connection)
            rows = defaultdict(list)
            for row in connection.execute(_MESSAGES):
                if chat := chats.get(row["session_id"]):
                    rows[chat].append(row)
    except (sqlite3.Error, IndexError) as error:
        raise InputError(f"cannot read {state_db}: {error}", fix="It must be from Hermes Agent 0.19.") from None
    return {chat: _without_copies(said) for chat, said in rows.items()}, list(chats.values()).count(None)


def _chats_by_session(connection: sqlite3.Connection) -> dict[str, ChatKey | None]:
    chats: dict[str, ChatKey | None] = {}
    continued: dict[str, ChatKey | None] = {}  # sessions that a compression ended; any other child is a sub-agent
    for session in connection.execute("SELECT * FROM sessions ORDER BY started_at"):
        chat_id, topic = str(session["chat_id"] or session["user_id"]), str(session["thread_id"])
        chat = continued.get(session["parent_session_id"])
        if not chat and session["source"] == "telegram" and re.fullmatch(r"-?\d+", chat_id):
            chat = chat_key(int(chat_id), int(topic) if topic.isdecimal() and topic != _GENERAL_TOPIC else None)
        chats[session["id"]] = chat
        if session["end_reason"] == "compression":
            continued[session["id"]] = chat
    return chats


def _without_copies(rows: list[sqlite3.Row]) -> list[Entry]:
    """At each compaction Hermes stores the turns that it keeps again, with their first time or with that moment's."""
    texts = [_text_of(row["content"]) for row in rows]
    compacted_at = {int(row["timestamp"]) for row, text in zip(rows, texts, strict=True) if _SUMMARY.search(text)}
    near_compaction = {second + off for second in compacted_at for off in range(-_COMPACTION_S, _COMPACTION_S + 1)}
    times: defaultdict[tuple[str, str], set[float]] = defaultdict(set)
    entries = []
    for row, text in zip(rows, texts, strict=True):
        role, at, text = row["role"], row["timestamp"], _NOTES.sub("", _SUMMARY.sub("", text).strip())
        if role == "user" and (spoken := _TRANSCRIPT.fullmatch(text)):
            text = spoken[1]
        earlier = times[role, text]
        if text and at not in earlier and not (earlier and int(at) in near_compaction):
            entries.append(Entry(role, text, at))
        earlier.add(at)
    return sorted(entries, key=lambda entry: entry.time)


def _text_of(content: str) -> str:
    if not content.startswith(_MULTIPART):
        return content
    parts = json.loads(content.removeprefix(_MULTIPART))
    return "\n".join(part["text"] for part in parts if isinstance(part, dict) and part.get("text"))
