"""The values that memory takes in and hands back."""

from dataclasses import dataclass
from typing import Literal

from voicegw.providers.chat.interface import ToolCall

Role = Literal["user", "assistant", "tool"]
# thread: part of the running conversation. archive: imported from before it, so only ever recalled.
# retracted: taken back by /retry, so only ever searched for or exported.
Place = Literal["thread", "archive", "retracted"]


@dataclass(frozen=True, slots=True)
class Entry:
    role: Role
    text: str
    time: float
    speaker: str | None = None
    tool_calls: tuple[ToolCall, ...] = ()
    tool_call_id: str | None = None
    source_id: str | int | None = None  # its id in an imported file


@dataclass(frozen=True, slots=True, kw_only=True)
class StoredTurn(Entry):
    seq: int  # its position in the chat's history


@dataclass(frozen=True)
class Fact:
    id: int
    text: str


def storable(text: str) -> str:
    """PostgreSQL refuses NUL, and neither database takes half of a surrogate pair."""
    return text.encode(errors="replace").decode().replace("\0", "")
