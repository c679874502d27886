"""Commands that show what the bot knows and how it is doing."""

from datetime import datetime

from voicegw.telegram.conversation import Conversation
from voicegw.telegram.delivery.styled import Styled
from voicegw.think import reminders
from voicegw.timings import bars

_LABEL_CHARS = 32
_MAX_BUTTONS = 50  # Telegram takes 100; the rest appear as these go


async def start(conversation: Conversation) -> None:
    await conversation.say("start")


async def status(conversation: Conversation) -> None:
    assistant, word = conversation.assistant, conversation.word
    memory = await assistant.memory.status(conversation.chat)
    report = await assistant.pipeline.timings.chat_report(conversation.chat)
    compression = word("never")
    if last := memory.last_compression:
        when = datetime.fromtimestamp(last.time, assistant.config.zone(conversation.settings))
        line = "compression_ok" if last.outcome == "ok" else "compression_failed"
        compression = word(line, when=f"{when:%Y-%m-%d %H:%M}", last=last)
    prompt, cached, completion = (
        (report.prompt_tokens, report.cached_tokens, report.completion_tokens) if report else (0, 0, 0)
    )
    await conversation.say(
        "status",
        model=conversation.model,
        memory=memory,
        context_share=memory.context_tokens / max(memory.budget_tokens, 1),
        compression=compression,
        cached_share=cached / max(prompt, 1),
        prompt=prompt,
        completion=completion,
    )


async def timings(conversation: Conversation) -> None:
    report = await conversation.assistant.pipeline.timings.chat_report(conversation.chat)
    await conversation.show(Styled.all("pre", bars(report)) if report else Styled(conversation.word("no_timings")))


async def memory(conversation: Conversation) -> None:
    store, chat, word = conversation.assistant.memory, conversation.chat, conversation.word
    if (fact_id := _id_to_drop(conversation)) is not None:
        await store.drop_fact(chat, fact_id)
    facts, summary = await store.facts(chat), (await store.status(chat)).summary
    listed = "\n".join(f"• {fact.text}" for fact in facts)
    text = word("memory", facts=listed or word("none"), summary=summary or word("none"))
    await conversation.show_menu(text, _drop_buttons("memory", {fact.id: fact.text for fact in facts}))


async def list_reminders(conversation: Conversation) -> None:
    database, chat = conversation.assistant.database, conversation.chat
    if (reminder_id := _id_to_drop(conversation)) is not None:
        await database.write(reminders.cancel_reminder, chat, reminder_id)
    waiting = await database.read(reminders.list_reminders, chat)
    zone = conversation.assistant.config.zone(conversation.settings)
    listed = "\n".join(f"• {reminders.describe(reminder, zone, conversation.language)}" for reminder in waiting)
    text = conversation.word("reminders" if waiting else "no_reminders", reminders=listed)
    await conversation.show_menu(text, _drop_buttons("reminders", {reminder.id: reminder.text for reminder in waiting}))


def _id_to_drop(conversation: Conversation) -> int | None:
    return int(conversation.incoming.text) if conversation.incoming.is_button else None


def _drop_buttons(command: str, texts: dict[int, str]) -> list[list[tuple[str, str]]]:
    labels = {number: next(Styled(text).messages(_LABEL_CHARS), Styled()).text for number, text in texts.items()}
    return [[(f"✕ {label}", f"{command} {number}")] for number, label in labels.items()][:_MAX_BUTTONS]
