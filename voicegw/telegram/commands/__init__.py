"""The bot's commands. None calls the model, except by asking a question again."""

from collections.abc import Awaitable, Callable

import structlog
from aiogram.methods import SetMyCommands
from aiogram.types import BotCommand

from voicegw.telegram.api import Api, RefusedError
from voicegw.telegram.commands import history, overview, people, settings, turns
from voicegw.telegram.conversation import Conversation
from voicegw.telegram.wording import word
from voicegw.turn.inbox import Ending

Command = Callable[[Conversation], Awaitable[Ending | None]]
log = structlog.get_logger()


async def _help(conversation: Conversation) -> None:
    names = [*_FOR_EVERYONE, *(_FOR_THE_OWNER if conversation.is_owner else ())]
    await conversation.say(
        "help", commands="\n".join(f"/{name} – {conversation.word(f'menu_{name}')}" for name in names)
    )


_FOR_EVERYONE: dict[str, Command] = {
    "start": overview.start,
    "help": _help,
    "new": history.new,
    "resume": history.resume,
    "retry": turns.retry,
    "stop": turns.stop,
    "voice": settings.voice,
    "language": settings.language,
    "timezone": settings.timezone,
    "model": settings.model,
    "reminders": overview.list_reminders,
    "memory": overview.memory,
    "status": overview.status,
    "timings": overview.timings,
    "compress": history.compress,
    "export": history.export,
    "forget": history.forget,
}
_FOR_THE_OWNER: dict[str, Command] = {
    "pronounce": settings.pronounce,
    "listen": settings.listen,
    "invite": people.invite,
    "remove": people.remove,
}
_FOR_BUTTONS: dict[str, Command] = {"approve": turns.decide, "decline": turns.decide}


async def run(conversation: Conversation) -> Ending:
    incoming = conversation.incoming
    if incoming.command in _FOR_THE_OWNER and not conversation.is_owner:
        await conversation.say("owner_only")
    elif command := (_FOR_EVERYONE | _FOR_THE_OWNER | (_FOR_BUTTONS if incoming.is_button else {})).get(
        incoming.command
    ):
        return await command(conversation) or "done"
    elif not incoming.is_group:  # in a group, it may be meant for another bot
        await conversation.say("unknown_command")
    return "done"


async def publish_menu(api: Api) -> None:
    for language in (None, "ml"):
        menu = [
            BotCommand(command=name, description=word(f"menu_{name}", language))
            for name in _FOR_EVERYONE | _FOR_THE_OWNER
        ]
        try:
            await api.call_patiently(SetMyCommands(commands=menu, language_code=language))
        except RefusedError as refused:
            log.warning("menu_not_published", cause=refused.cause)
