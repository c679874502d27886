"""One turn's view of its chat. Every send is a step, so a resumed turn repeats none."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from typing import Any, Concatenate, ParamSpec, TypeVar

from aiogram.methods import EditMessageReplyMarkup, EditMessageText, SendMessage
from aiogram.types import InlineKeyboardButton, InlineKeyboardMarkup, LinkPreviewOptions, MessageEntity, ReplyParameters
from sqlalchemy import Connection

from voicegw.exchange import ChatKey, ChatSettings
from voicegw.telegram.api import RefusedError
from voicegw.telegram.delivery.courier import Courier, Send
from voicegw.telegram.delivery.styled import Styled, utf16_length
from voicegw.telegram.downloads import Downloads
from voicegw.telegram.incoming import Incoming
from voicegw.telegram.intake.updates import Me
from voicegw.telegram.mailbox import Mailbox
from voicegw.telegram.wording import word
from voicegw.turn import Assistant
from voicegw.turn.journal import SEND
from voicegw.turn.worker import Turn, Worker

P = ParamSpec("P")
T = TypeVar("T")

# Rows of (label, command with its argument). Pressing a button is the same as typing that command.
Buttons = Sequence[Sequence[tuple[str, str]]]


@dataclass(frozen=True)
class Edge:
    """What all turns share."""

    me: Me
    courier: Courier
    downloads: Downloads
    mailbox: Mailbox
    worker: Worker


@dataclass
class Conversation:
    edge: Edge
    assistant: Assistant
    turn: Turn
    incoming: Incoming
    settings: ChatSettings
    is_owner: bool
    language: str | None  # of the bot's own words
    _said: "count[int]" = field(default_factory=count)

    @property
    def chat(self) -> ChatKey:
        return self.turn.claim.chat

    @property
    def place(self) -> dict[str, Any]:
        return {"chat_id": self.incoming.chat_id, "message_thread_id": self.incoming.topic}

    @property
    def model(self) -> str:
        """The chat's choice, as long as the config still offers it."""
        choices = self.assistant.reply_model.choices
        return self.settings.model if self.settings.model and self.settings.model in choices else choices[0]

    def word(self, line: str, /, **fields: object) -> str:
        return word(line, self.language, **fields)

    async def once(self, work: Callable[[], Awaitable[T]]) -> T:
        """For a command's change, which a resumed turn must not make again."""
        return await self.turn.step("change", work)

    async def write_once(self, change: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        return await self.once(lambda: self.assistant.database.write(change, *args, **kwargs))

    async def say(self, line: str, /, buttons: Buttons = (), **fields: object) -> None:
        await self.show(Styled(self.word(line, **fields)), buttons)

    async def show(self, text: Styled, buttons: Buttons = (), *, name: str = "") -> None:
        """Sends a new message, or several if it is long, with the buttons under the last."""
        name, parts = name or f"said{next(self._said)}", list(text.messages())
        for number, part in enumerate(parts):
            message = SendMessage(
                **self.place,
                **_content(part, buttons if part is parts[-1] else ()),
                reply_parameters=self._reply_parameters() if number == 0 else None,
            )
            await self.send(f"{name}:{number}", message)

    async def show_menu(self, text: str, buttons: Buttons = ()) -> None:
        """Replaces the message whose button was pressed. A typed command gets a new one."""
        parts = list(Styled(text).messages())
        if self.incoming.is_button and len(parts) == 1:
            try:
                return await self.send("menu", EditMessageText(**self._pressed(), **_content(parts[0], buttons)))
            except RefusedError as refused:
                if "not modified" in refused.cause:
                    return None
        return await self.show(Styled(text), buttons)

    async def drop_buttons(self) -> None:
        with suppress(RefusedError):
            await self.send("buttons", EditMessageReplyMarkup(**self._pressed()))

    async def send(self, name: str, message: Send) -> None:
        async def deliver() -> bool:
            await self.edge.courier.send(message, self.turn.confirm)
            return True

        await self.turn.step(f"{SEND}{name}", deliver)

    def _pressed(self) -> dict[str, Any]:
        return {"chat_id": self.incoming.chat_id, "message_id": self.incoming.message_id}

    def _reply_parameters(self) -> ReplyParameters | None:
        """In a group, it must be clear whom the bot answers."""
        if not self.incoming.is_group or self.incoming.is_button or not self.incoming.message_id:
            return None
        return ReplyParameters(message_id=self.incoming.message_id, allow_sending_without_reply=True)


def entities_of(part: Styled) -> list[MessageEntity] | None:
    entities = [
        MessageEntity(
            type=span.kind,
            offset=utf16_length(part.text[: span.start]),
            length=utf16_length(part.text[span.start : span.end]),
            url=span.detail if span.kind == "text_link" else None,
            language=span.detail if span.kind == "pre" else None,
        )
        for span in sorted(part.spans, key=lambda span: (span.start, -span.end))
    ]
    return entities or None


def _content(part: Styled, buttons: Buttons) -> dict[str, Any]:
    rows = [[InlineKeyboardButton(text=label, callback_data=command) for label, command in row] for row in buttons]
    return {
        "text": part.text,
        "entities": entities_of(part),
        "reply_markup": InlineKeyboardMarkup(inline_keyboard=rows) if rows else None,
        # A preview makes Telegram fetch whatever address the model wrote.
        "link_preview_options": LinkPreviewOptions(is_disabled=True),
    }
