"""What goes into the think stage, and what comes out."""

from dataclasses import dataclass
from typing import Protocol

from voicegw.exchange import ChatKey, ChatSettings
from voicegw.memory import Entry
from voicegw.providers.chat.interface import Usage


@dataclass(frozen=True)
class Question:
    chat: ChatKey
    key: str  # unique for the turn, and the same after a restart
    text: str
    time: float  # when it was asked, in seconds since the epoch
    settings: ChatSettings
    user_id: int | None = None
    speaker: str | None = None  # groups only
    quoted: str | None = None  # the message replied to
    doubtful: bool = False  # the text is a transcript that may be wrong
    is_owner_chat: bool = False


class Listener(Protocol):
    def text(self, delta: str) -> None: ...

    def restart(self) -> None:
        """All text so far is void."""


@dataclass(frozen=True)
class Approval:
    id: str  # short enough for a button's data
    description: str  # plain text, never markup


@dataclass(frozen=True)
class Answer:
    text: str  # exactly what the listener got since its last restart
    model: str
    usage: Usage
    approvals: tuple[Approval, ...] = ()
    confirmations: tuple[str, ...] = ()  # plain text made by code, so true whatever the model says
    entries: tuple[Entry, ...] = ()  # the whole turn, for memory
