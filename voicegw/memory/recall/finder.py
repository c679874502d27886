"""The two ways that old turns come back: unasked in a prompt, or searched for."""

import time

from sqlalchemy import Connection

from voicegw.config import Config
from voicegw.exchange import ChatKey
from voicegw.memory import conversations, history
from voicegw.memory.conversations import Conversation
from voicegw.memory.entries import StoredTurn
from voicegw.memory.recall.quoting import quote
from voicegw.memory.recall.ranking import Question, rank
from voicegw.storage.settings import read_settings


def search(connection: Connection, config: Config, chat: ChatKey, text: str, limit: int) -> list[StoredTurn]:
    if not (conversation := conversations.current(connection, chat)):
        return []
    question = Question(text, config.zone(read_settings(connection, chat)), time.time())
    return history.by_seq(connection, chat, rank(connection, conversation, question, limit))


def search_and_quote(connection: Connection, config: Config, chat: ChatKey, text: str, tokens: int) -> str:
    found = search(connection, config, chat, text, tokens // 30)
    return quote(found, text, config.zone(read_settings(connection, chat)), tokens)


def for_prompt(
    config: Config, text: str, connection: Connection, conversation: Conversation, shown_from: int, tokens: int
) -> str:
    found = search(connection, config, conversation.chat, text, 10)
    found = [t for t in found if conversation.first_seq <= t.seq < shown_from]
    return quote(found, text, config.zone(read_settings(connection, conversation.chat)), tokens)
