"""Sends each stored turn to the code for its kind."""

import structlog
from sqlalchemy import Connection

from voicegw.config.telegram import TelegramConfig
from voicegw.exchange import ChatKey, ChatSettings
from voicegw.storage.settings import read_settings
from voicegw.telegram import access, answering, commands
from voicegw.telegram.api import RefusedError
from voicegw.telegram.conversation import Conversation, Edge
from voicegw.telegram.delivery.styled import Styled
from voicegw.telegram.incoming import Incoming
from voicegw.turn.assistant import Assistant, Assistants
from voicegw.turn.inbox import Ending
from voicegw.turn.worker import Turn

log = structlog.get_logger()


class TelegramHandler:
    def __init__(self, edge: Edge, assistants: Assistants) -> None:
        self._edge, self._assistants = edge, assistants

    async def handle(self, turn: Turn) -> Ending:
        with self._assistants.borrow() as assistant:
            try:
                conversation = await self._open(turn, assistant)
                return await _dispatch(conversation) if conversation else "done"
            except RefusedError as refused:  # blocked, kicked or muted: the chat cannot be told either
                log.warning("chat_unreachable", chat=turn.claim.chat, cause=refused.cause)
                return "failed"

    async def set_aside(self, turn: Turn) -> None:
        if conversation := await self._open(turn, self._assistants.current):
            buttons = answering.retry_button(conversation) if conversation.incoming.kind == "question" else ()
            await conversation.show(Styled(conversation.word("set_aside")), buttons, name="set-aside")

    async def _open(self, turn: Turn, assistant: Assistant) -> Conversation | None:
        """None if the sender lost access while the turn waited."""
        incoming = Incoming.from_json(turn.claim.payload)
        config = assistant.config.telegram
        settings, is_allowed, is_owner = await assistant.database.read(_look_up, config, turn.claim.chat, incoming)
        language = settings.language or incoming.app_language
        return Conversation(self._edge, assistant, turn, incoming, settings, is_owner, language) if is_allowed else None


def _look_up(
    connection: Connection, config: TelegramConfig, chat: ChatKey, incoming: Incoming
) -> tuple[ChatSettings, bool, bool]:
    settings, user_id = read_settings(connection, chat), incoming.user_id
    if user_id is None:
        return settings, True, False
    return settings, access.is_allowed(connection, config, user_id), user_id == access.owner_of(connection, config)


async def _dispatch(conversation: Conversation) -> Ending:
    incoming = conversation.incoming
    match incoming.kind:
        case "question":
            return await answering.answer(conversation)
        case "command":
            return await commands.run(conversation)
        case "reminder":
            await answering.remind(conversation)
        case "notice":
            await conversation.say(incoming.text, chat_id=incoming.chat_id)
        case "alert":
            await conversation.show(Styled(incoming.text))
    return "done"
