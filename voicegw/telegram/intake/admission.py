"""Decides what becomes of each update, and stores it. Nothing that a stranger sends is kept or passed on."""

import time
from collections.abc import Callable
from dataclasses import replace

import structlog
from aiogram.methods import AnswerCallbackQuery
from sqlalchemy import Connection

from voicegw.config.telegram import TelegramConfig
from voicegw.exchange import Json
from voicegw.storage.database import Database
from voicegw.storage.settings import read_settings
from voicegw.telegram import access
from voicegw.telegram.delivery.courier import Courier
from voicegw.telegram.incoming import Incoming, chat_key
from voicegw.telegram.intake.updates import Arrival, GroupMoved, Me, read_update
from voicegw.telegram.mailbox import Mailbox, lane_of
from voicegw.turn import inbox

log = structlog.get_logger()

MAX_BACKLOG = 1000  # waiting turns in one chat
MAX_GUESSES_AN_HOUR = 5  # wrong pairing codes from one user
MAX_STRANGERS_AN_HOUR = 60  # who are told their id; the rest hear nothing
_STRANGERS_LANE = "strangers"
_HOUR_S = 3600


class Admission:
    def __init__(
        self, database: Database, mailbox: Mailbox, courier: Courier, me: Me, config: Callable[[], TelegramConfig]
    ) -> None:
        self._database, self._mailbox, self._courier, self._me, self._config = database, mailbox, courier, me, config

    async def store(self, updates: list[Json]) -> None:
        """The updates may be acknowledged once this returns. Raises StorageError."""
        events = [event for update in updates if (event := self._read(update))]
        if not events:
            return
        await self._database.write(self._admit_all, events, self._config())
        self._mailbox.queue.wake()
        await self._database.flush()  # only the acknowledgement waits for the disk
        for event in events:
            if isinstance(event, Arrival) and event.callback_id:
                stop_spinner = AnswerCallbackQuery(callback_query_id=event.callback_id)
                self._courier.in_background(event.incoming.chat_id, stop_spinner)

    def _read(self, update: Json) -> Arrival | GroupMoved | None:
        try:
            return read_update(update, self._me)
        except (AttributeError, LookupError, TypeError, ValueError, RecursionError):
            log.exception("update_unreadable")
            return None

    def _admit_all(self, connection: Connection, events: list[Arrival | GroupMoved], config: TelegramConfig) -> None:
        for event in events:
            if isinstance(event, Arrival):
                self._admit(connection, event, config)
            elif event.old_id in config.allowed_groups:
                access.note_group_moved(connection, event.old_id, event.new_id)

    def _admit(self, connection: Connection, arrival: Arrival, config: TelegramConfig) -> None:
        incoming = arrival.incoming
        first_id = access.first_id_of(connection, incoming.chat_id)
        if not access.is_allowed(connection, config, incoming.user_id or 0):
            if not incoming.is_group:
                self._admit_stranger(connection, arrival, config)
            return
        if incoming.is_group and not self._is_for_us(connection, arrival, first_id, config):
            return
        chat = chat_key(first_id, incoming.topic)
        if inbox.backlog(connection, lane_of(chat, incoming)) < MAX_BACKLOG:
            self._mailbox.post(connection, arrival.key, chat, incoming)
        else:
            notice = Incoming("notice", incoming.chat_id, "flood", incoming.topic, app_language=incoming.app_language)
            self._mailbox.post(connection, f"flood:{chat}:{time.time() // 60:.0f}", chat, notice)

    def _is_for_us(self, connection: Connection, arrival: Arrival, first_id: int, config: TelegramConfig) -> bool:
        if not {first_id, arrival.incoming.chat_id} & set(config.allowed_groups):
            if arrival.is_addressed:
                log.info("group_not_allowed", group=arrival.incoming.chat_id, fix="Add it to telegram.allowed_groups.")
            return False
        if arrival.is_addressed:
            return True
        return bool(arrival.incoming.audio) and read_settings(connection, chat_key(first_id)).answers_every_note

    def _admit_stranger(self, connection: Connection, arrival: Arrival, config: TelegramConfig) -> None:
        incoming, hour_ago = arrival.incoming, time.time() - _HOUR_S
        chat, guesses = chat_key(incoming.chat_id), f"{incoming.chat_id}/guesses"
        is_code = incoming.command == "start" and incoming.text
        if is_code and inbox.count_since(connection, guesses, hour_ago) < MAX_GUESSES_AN_HOUR:
            if access.redeem_code(connection, config, incoming.text, incoming.chat_id, incoming.user_name):
                log.info("user_paired", user=incoming.chat_id)
                self._mailbox.post(connection, arrival.key, chat, replace(incoming, text=""))
                return
            inbox.add(connection, arrival.key, chat, guesses, None)
        if inbox.count_since(connection, _STRANGERS_LANE, hour_ago) < MAX_STRANGERS_AN_HOUR:
            notice = Incoming("notice", incoming.chat_id, "stranger", app_language=incoming.app_language)
            self._mailbox.post(connection, f"stranger:{chat}", chat, notice, _STRANGERS_LANE)
