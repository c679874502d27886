"""What happens because time passed: reminders come due, and old inbox rows go."""

import asyncio
import time
from collections.abc import Callable

import structlog
from sqlalchemy import Connection

from voicegw.config import Config
from voicegw.storage.database import Database
from voicegw.storage.settings import read_settings
from voicegw.telegram.incoming import Incoming, split_chat_key
from voicegw.telegram.mailbox import Mailbox
from voicegw.think import reminders
from voicegw.turn import inbox
from voicegw.turn.worker import patiently

log = structlog.get_logger()

_TICK_S = 1  # another process may set a reminder at any moment
_PRUNE_EVERY_S = 3600


async def fire_reminders(database: Database, mailbox: Mailbox, config: Callable[[], Config]) -> None:
    while True:
        due_at = await patiently(lambda: database.read(reminders.next_due_at))
        if due_at is not None and due_at <= time.time():
            await patiently(lambda: database.write(_post_due, mailbox, config()))
            mailbox.queue.wake()
        await asyncio.sleep(_TICK_S)


async def prune_inbox(database: Database) -> None:
    while True:
        await patiently(lambda: database.write(inbox.prune))
        await asyncio.sleep(_PRUNE_EVERY_S)


def _post_due(connection: Connection, mailbox: Mailbox, config: Config) -> None:
    """Taking a reminder and storing its turn are one transaction, so it fires exactly once."""
    for due in reminders.take_due(connection, time.time(), lambda chat: config.zone(read_settings(connection, chat))):
        try:
            chat_id, topic = split_chat_key(due.chat)
        except ValueError:
            log.warning("reminder_dropped", chat=due.chat, cause="it was not set in a Telegram chat")
            continue
        incoming = Incoming("reminder", chat_id, due.text, topic, user_id=due.user_id)
        mailbox.post(connection, f"reminder:{due.id}:{due.due_at}", due.chat, incoming)
