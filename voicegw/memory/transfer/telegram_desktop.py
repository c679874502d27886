"""Turns the JSON that Telegram Desktop exports for one chat into our own messages."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from voicegw.errors import InputError


def messages(export: dict[str, Any], bot_id: str | None) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each comes with its place in the file. The bot is the assistant, and everyone else a user."""
    if not isinstance(listed := export.get("messages"), list):
        found = "the export of a whole account" if "chats" in export else 'JSON with no list of "messages"'
        raise InputError(f"this is {found}", fix="In Telegram Desktop, open one chat and choose Export chat history.")
    is_with_bot = export.get("type") == "bot_chat"
    bots = {f"user{bot_id}", *([f"user{export.get('id')}"] if is_with_bot else [])}
    for position, message in enumerate(listed, 1):
        where = f"message {position}"
        try:
            if message.get("type") == "service":
                continue
            is_bot = message.get("from_id") in bots
            converted = {
                "role": "assistant" if is_bot else "user",
                "text": _plain(message.get("text", "")),
                "time": _time(message),
                "id": message.get("id"),
                "speaker": None if is_bot or is_with_bot else message.get("from"),
            }
        except (AttributeError, KeyError, TypeError, ValueError, OverflowError, OSError):
            raise InputError(f"{where}: its text or date is not as Telegram Desktop writes them") from None
        yield where, converted


def _plain(text: str | list[Any]) -> str:
    """Formatted text comes as a list of plain strings and marked-up parts."""
    if isinstance(text, str):
        return text
    parts = ({"text": part} if isinstance(part, str) else part for part in text)
    return "".join(f"{part['text']} ({part['href']})" if "href" in part else part["text"] for part in parts)


def _time(message: dict[str, Any]) -> str:
    # "date" is in the exporting computer's zone, and is all that older versions wrote.
    if "date_unixtime" in message:
        return datetime.fromtimestamp(int(message["date_unixtime"]), UTC).isoformat()
    return str(message["date"])
