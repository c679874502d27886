"""Puts a turn in the inbox, in the lane that suits it."""

from sqlalchemy import Connection

from voicegw.exchange import ChatKey
from voicegw.telegram.incoming import Incoming
from voicegw.turn import inbox
from voicegw.turn.queue import Queue


def lane_of(chat: ChatKey, incoming: Incoming) -> str:
    """/stop, and what the bot says unasked, must not wait behind a running turn."""
    if incoming.command == "stop":
        return f"{chat}/stop"
    return f"{chat}/unasked" if incoming.user_id is None or incoming.kind == "reminder" else chat


class Mailbox:
    """Call `queue.wake()` once the transaction is committed."""

    def __init__(self, queue: Queue) -> None:
        self.queue = queue

    def post(self, connection: Connection, key: str, chat: ChatKey, incoming: Incoming, lane: str = "") -> None:
        lane = lane or lane_of(chat, incoming)
        if inbox.add(connection, key, chat, lane, incoming.to_json()):
            self.queue.announce(connection, lane)

    def reopen(self, connection: Connection, chat: ChatKey, turn_id: int) -> bool:
        if is_reopened := inbox.reopen(connection, chat, turn_id):
            self.queue.announce(connection, chat)
        return is_reopened
