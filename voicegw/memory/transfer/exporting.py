"""Writes a chat's messages as JSON Lines."""

import json
from collections.abc import Generator
from datetime import datetime

from sqlalchemy import Connection

from voicegw.config import Config
from voicegw.exchange import ChatKey, Json
from voicegw.memory import conversations, history
from voicegw.storage.settings import read_settings

_encode = json.JSONEncoder(ensure_ascii=False).encode
# JSON allows these in a string, but many readers end a line at them.
_LINE_BREAKS = {mark: f"\\u{ord(mark):04x}" for mark in "\x85\u2028\u2029"}


def export_lines(connection: Connection, config: Config, chat: ChatKey) -> Generator[bytes, None, None]:
    """Every user and assistant message, of every conversation, in the order stored. Tool traffic is left out."""
    state = conversations.current(connection, chat)
    zone = config.zone(read_settings(connection, chat))
    for turn in history.between(connection, chat, 0, state.turn_count if state else 0):
        if turn.role == "tool" or not turn.text.strip():
            continue
        message: Json = {
            "role": turn.role,
            "text": turn.text,
            "time": datetime.fromtimestamp(turn.time, zone).isoformat(),
        }
        if turn.source_id is not None:
            message["id"] = turn.source_id
        if turn.speaker:
            message["speaker"] = turn.speaker
        line = _encode(message)
        if not line.isascii():
            for mark, escape in _LINE_BREAKS.items():
                line = line.replace(mark, escape)
        yield f"{line}\n".encode()
