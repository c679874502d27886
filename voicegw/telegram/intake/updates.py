"""Reads Telegram's updates. Only the fields that we use are looked at, so an odd one elsewhere loses no message."""

import re
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Any

from voicegw.exchange import Json
from voicegw.telegram.incoming import Attachment, Incoming

UPDATE_KINDS = ["message", "callback_query", "stopped_message_generation"]

_AUDIO_SUFFIXES = {".aac", ".amr", ".flac", ".m4a", ".mp3", ".mp4", ".oga", ".ogg", ".opus", ".wav", ".webm", ".3gp"}
_UNSUPPORTED = {"animation", "contact", "dice", "document", "location", "photo", "poll", "sticker", "story", "video"}
_COMMAND = re.compile(r"/([A-Za-z]\w{0,31})(?:@(\w+))?(?:\s+(.*))?", re.DOTALL | re.ASCII)
_MAX_QUOTED_CHARS = 1500


@dataclass(frozen=True)
class Me:
    id: int
    username: str


@dataclass(frozen=True)
class Arrival:
    key: str  # the same for each delivery of one update
    incoming: Incoming
    is_addressed: bool = True  # in a group: a command, a mention or a reply to the bot
    callback_id: str | None = None


@dataclass(frozen=True)
class GroupMoved:
    old_id: int
    new_id: int


def read_update(update: Json, me: Me) -> Arrival | GroupMoved | None:
    """None for an update that asks nothing of the bot."""
    key = str(update["update_id"])
    if press := update.get("callback_query"):
        command, _, text = press["data"].partition(" ")
        incoming = replace(_place(press["message"], press["from"]), command=command, text=text, is_button=True)
        return Arrival(f"{key}:{press['id']}", incoming, callback_id=press["id"])
    if stopped := update.get("stopped_message_generation"):
        chat_id, topic = int(stopped["chat"]["id"]), stopped.get("message_thread_id")
        return Arrival(key, Incoming("command", chat_id, topic=topic, user_id=chat_id, command="stop"))
    if not (message := update.get("message")):
        return None
    if new_id := message.get("migrate_to_chat_id"):
        return GroupMoved(int(message["chat"]["id"]), int(new_id))
    if old_id := message.get("migrate_from_chat_id"):
        return GroupMoved(int(old_id), int(message["chat"]["id"]))
    if "from" not in message:
        return None
    return _read_message(f"{key}:{message['chat']['id']}:{message['message_id']}", message, me)


def _read_message(key: str, message: Json, me: Me) -> Arrival | None:
    place, text, audio = _place(message, message["from"]), _text_of(message), _audio_of(message)
    if "forward_origin" not in message and (command := _COMMAND.fullmatch(message.get("text", "").strip())):
        name, addressee, argument = command.groups("")
        if addressee.lower() not in ("", me.username.lower()):
            return None
        return Arrival(key, replace(place, command=name.lower(), text=_storable(argument)))

    earlier = message.get("reply_to_message") or {}
    if "forum_topic_created" in earlier:  # every message of a topic "replies" to its opening
        earlier = {}
    is_reply_to_me = earlier.get("from", {}).get("id") == me.id
    bare_text, mentions = re.subn(rf"(?<!\w)@{re.escape(me.username)}\b[,:]? ?", "", text, flags=re.IGNORECASE)
    is_addressed = is_reply_to_me or mentions > 0
    if not audio and _UNSUPPORTED & message.keys():
        # An album is many messages, and gets one notice.
        key = f"album:{message['media_group_id']}" if "media_group_id" in message else key
        return Arrival(key, replace(place, kind="notice", text="unsupported"), is_addressed)
    if not audio and not text.strip():
        return None
    quoted = _storable(message.get("quote", {}).get("text", "")) or _text_of(earlier)
    incoming = replace(
        place,
        kind="question",
        text=bare_text.strip() or ("" if audio else text),
        audio=audio,
        quoted=quoted[:_MAX_QUOTED_CHARS] or None,
        quoted_audio=None if is_reply_to_me else _audio_of(earlier),
    )
    return Arrival(key, incoming, is_addressed)


def _place(message: Json, sender: Json) -> Incoming:
    return Incoming(
        "command",
        chat_id=int(message["chat"]["id"]),
        # A plain reply thread in a supergroup has a thread id too.
        topic=message.get("message_thread_id") if message.get("is_topic_message") else None,
        message_id=message["message_id"],
        user_id=int(sender["id"]),
        user_name=_storable(" ".join(filter(None, [sender.get("first_name"), sender.get("last_name")]))),
        app_language=sender.get("language_code"),
    )


def _text_of(message: Json) -> str:
    return _storable(message.get("text") or message.get("caption") or _rich_text(message.get("rich_message")))


def _rich_text(node: Any) -> str:
    if isinstance(node, str):
        return node
    if isinstance(node, list):
        return "".join(map(_rich_text, node))
    if not isinstance(node, dict):
        return ""
    lines = [_rich_text(child) for field in ("blocks", "items", "cells") for child in node.get(field, [])]
    return "\n".join(filter(None, [_rich_text(node.get("text")), *lines]))


def _storable(text: str) -> str:
    """Databases refuse NUL and half a surrogate pair."""
    return text.encode(errors="replace").decode().replace("\0", "")


def _audio_of(message: Json) -> Attachment | None:
    file = message.get("voice") or message.get("video_note") or message.get("audio")
    if not file and (document := message.get("document")) and "animation" not in message:
        suffix = PurePosixPath(document.get("file_name", "")).suffix.lower()
        if document.get("mime_type", "").startswith(("audio/", "application/ogg")) or suffix in _AUDIO_SUFFIXES:
            file = document
    return Attachment(file["file_id"], file.get("file_size", 0)) if file else None
