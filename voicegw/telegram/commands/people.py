"""The owner's commands for letting people in and out."""

import re

from sqlalchemy import Connection

from voicegw.telegram import access
from voicegw.telegram.conversation import Conversation
from voicegw.think import reminders


async def invite(conversation: Conversation) -> None:
    database = conversation.assistant.database
    if user_id := _user_id(conversation):
        await database.write(access.add_user, user_id, "")
        await conversation.say("invited", user_id=user_id)
    elif conversation.incoming.is_group:  # anyone there could take the link
        await conversation.say("private_only")
    else:
        code = await conversation.write_once(access.issue_code, makes_owner=False)
        await conversation.say("invitation", link=access.pairing_link(conversation.edge.me.username, code))


async def remove(conversation: Conversation) -> None:
    assistant = conversation.assistant
    if not (user_id := _user_id(conversation)):
        if conversation.incoming.is_group:
            return await conversation.say("private_only")
        guests = await assistant.database.read(access.paired)
        guests.pop(conversation.incoming.user_id or 0, None)
        rows = [[(f"✕ {name} ({guest})", f"remove {guest}")] for guest, name in guests.items()]
        return await conversation.say("whom_to_remove" if rows else "nobody_to_remove", rows[:100])
    if user_id == conversation.incoming.user_id:
        line = "owner_stays"
    elif access.is_configured(assistant.config.telegram, user_id):
        line = "user_in_config"
    else:
        line = "removed" if await conversation.write_once(_remove, user_id) else "unknown_user"
    return await conversation.show_menu(conversation.word(line, user_id=user_id))


def _user_id(conversation: Conversation) -> int | None:
    typed = conversation.incoming.text
    return int(typed) if re.fullmatch(r"[0-9]{1,16}", typed) else None


def _remove(connection: Connection, user_id: int) -> bool:
    reminders.cancel_for_user(connection, user_id)
    return access.remove_user(connection, user_id)
