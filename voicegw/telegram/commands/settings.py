"""Commands that change a setting. Each shows its choices as buttons, and takes a typed one too."""

import asyncio
import time
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any

from voicegw.config.root import zone_name
from voicegw.errors import InputError
from voicegw.storage.settings import change_settings, read_settings
from voicegw.telegram.conversation import Conversation
from voicegw.think import reminders

_MODES, _VOICES = ("auto", "always", "off"), ("female", "male")
_SPEEDS, _SLOWEST, _FASTEST = (0.8, 1.0, 1.2, 1.5), 0.5, 2.0
_LANGUAGES = {"en": "English", "ml": "മലയാളം"}
_LANGUAGE_WORDS = {"auto": None, "en": "en", "english": "en", "ml": "ml", "malayalam": "ml", "മലയാളം": "ml"}
_ZONES = ("Asia/Kolkata", "Asia/Dubai", "Asia/Riyadh", "Europe/London", "America/New_York", "Australia/Sydney")


async def voice(conversation: Conversation) -> None:
    for choice in conversation.incoming.text.lower().split():
        if choice in _MODES:
            await _change(conversation, voice_mode=choice)
        elif choice in _VOICES:
            await _change(conversation, voice=choice)
        elif speed := _speed(choice):
            await _change(conversation, speed=speed)
        elif choice != "speed":
            return await conversation.say("voice_usage", slowest=_SLOWEST, fastest=_FASTEST)
    chosen, word = conversation.settings, conversation.word
    rows = [
        _choices("voice", {mode: word(mode) for mode in _MODES}, chosen.voice_mode),
        _choices("voice", {voice: word(voice) for voice in _VOICES}, chosen.voice),
        _choices("voice", {speed: f"{speed:g}×" for speed in _SPEEDS}, chosen.speed or 1),
    ]
    return await conversation.show_menu(word(f"voice_{chosen.voice_mode}"), rows)


async def language(conversation: Conversation) -> None:
    if (choice := conversation.incoming.text.lower()) in _LANGUAGE_WORDS:
        await _change(conversation, language=_LANGUAGE_WORDS[choice])
        conversation.language = conversation.settings.language or conversation.incoming.app_language
    chosen = conversation.settings.language or "auto"
    row = _choices("language", {"auto": conversation.word("auto")} | _LANGUAGES, chosen)
    await conversation.show_menu(conversation.word(f"language_{chosen}"), [row])


async def timezone(conversation: Conversation) -> None:
    config, database = conversation.assistant.config, conversation.assistant.database
    if typed := conversation.incoming.text:
        try:
            await _change(conversation, timezone=zone_name(typed))
        except ValueError:
            return await conversation.say("unknown_timezone")
        await database.write(reminders.follow_zone, conversation.chat, config.zone(conversation.settings), time.time())
    zone = config.zone(conversation.settings)
    cities = _choices("timezone", {name: name.partition("/")[2].replace("_", " ") for name in _ZONES}, str(zone))
    text = conversation.word("timezone", zone=zone, now=f"{datetime.now(zone):%H:%M}")
    return await conversation.show_menu(text, [cities[:3], cities[3:]])


async def model(conversation: Conversation) -> None:
    # A button names a model by its place, because a name may not fit in Telegram's 64 bytes.
    models = dict(enumerate(conversation.assistant.reply_model.choices, 1))
    if typed := conversation.incoming.text.lower():
        named = [n for n, name in models.items() if typed in (str(n), name.lower(), name.lower().rpartition("/")[2])]
        if not named:
            return await conversation.say("unknown_model")
        await _change(conversation, model=models[named[0]] if named[0] > 1 else None)
    chosen = next(number for number, name in models.items() if name == conversation.model)
    rows = [[button] for button in _choices("model", models, chosen)]
    return await conversation.show_menu(conversation.word("model", model=conversation.model), rows)


async def listen(conversation: Conversation) -> None:
    if not conversation.incoming.is_group:
        return await conversation.say("groups_only")
    database, group = conversation.assistant.database, conversation.chat.partition(":")[0]
    if (choice := conversation.incoming.text.lower()) in ("all", "mentions"):
        await database.write(change_settings, group, answers_every_note=choice == "all")
    chosen = "all" if (await database.read(read_settings, group)).answers_every_note else "mentions"
    row = _choices("listen", {name: conversation.word(name) for name in ("mentions", "all")}, chosen)
    return await conversation.show_menu(conversation.word(f"listen_{chosen}"), [row])


async def pronounce(conversation: Conversation) -> None:
    words = conversation.incoming.text.split(maxsplit=1)
    if len(words) < 2:
        return await conversation.say("pronounce_usage")
    try:
        await asyncio.to_thread(conversation.assistant.pipeline.router.set_pronunciation, *words)
    except InputError as error:
        return await conversation.say("pronounce_refused", cause=error)
    return await conversation.say("pronounced", word=words[0], spelling=words[1])


async def _change(conversation: Conversation, **changes: Any) -> None:
    conversation.settings = await conversation.assistant.database.write(change_settings, conversation.chat, **changes)


def _choices(command: str, labels: Mapping[Any, str], chosen: object) -> list[tuple[str, str]]:
    return [(f"✓ {label}" if value == chosen else label, f"{command} {value}") for value, label in labels.items()]


def _speed(typed: str) -> float | None:
    with suppress(ValueError):
        if _SLOWEST <= (speed := float(typed.rstrip("x×").replace(",", "."))) <= _FASTEST:
            return speed
    return None
