"""What the inbox stores for a turn. This is a stored format: add fields with defaults, and rename none."""

from dataclasses import asdict, dataclass
from typing import Literal

from voicegw.exchange import ChatKey, Json

# A notice names a line of the wording; an alert and a reminder carry their own text.
Kind = Literal["question", "command", "notice", "alert", "reminder"]


@dataclass(frozen=True)
class Attachment:
    file_id: str
    size: int  # zero when Telegram does not say


@dataclass(frozen=True)
class Incoming:
    kind: Kind
    chat_id: int
    text: str = ""  # for a command, what follows its name
    topic: int | None = None
    message_id: int | None = None
    user_id: int | None = None
    user_name: str = ""
    app_language: str | None = None  # of the user's Telegram app
    audio: Attachment | None = None
    quoted: str | None = None
    quoted_audio: Attachment | None = None
    command: str = ""
    is_button: bool = False  # the command came from a button under the message `message_id`

    @property
    def is_group(self) -> bool:
        return self.chat_id < 0

    def to_json(self) -> Json:
        return asdict(self)

    @classmethod
    def from_json(cls, stored: Json) -> "Incoming":
        attachments: Json = {name: Attachment(**stored[name]) for name in ("audio", "quoted_audio") if stored.get(name)}
        return cls(**stored | attachments)


def chat_key(chat_id: int, topic: int | None = None) -> ChatKey:
    return f"{chat_id}:{topic}" if topic else str(chat_id)


def split_chat_key(chat: ChatKey) -> tuple[int, int | None]:
    """Raises ValueError for a history that is not Telegram's, such as that of `ask`."""
    chat_id, _, topic = chat.partition(":")
    return int(chat_id), int(topic) if topic else None
