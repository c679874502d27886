"""Commands that change or hand over a chat's history."""

from aiogram.methods import SendDocument
from aiogram.types import BufferedInputFile
from sqlalchemy import Connection

from voicegw.exchange import ChatKey
from voicegw.storage.erase import erase_chats, histories_of
from voicegw.telegram.conversation import Conversation
from voicegw.turn import inbox

_DOCUMENT_BYTES = 45 * 2**20  # Telegram takes 50 MB


async def new(conversation: Conversation) -> None:
    await conversation.once(lambda: conversation.assistant.memory.start_new(conversation.chat))
    await conversation.say("new")


async def resume(conversation: Conversation) -> None:
    is_resumed = await conversation.once(lambda: conversation.assistant.memory.resume_previous(conversation.chat))
    await conversation.say("resumed" if is_resumed else "nothing_to_resume")


async def compress(conversation: Conversation) -> None:
    has_begun = await conversation.assistant.memory.compress_soon(conversation.chat)
    await conversation.say("compressing" if has_begun else "nothing_to_compress")


async def export(conversation: Conversation) -> None:
    lines = await conversation.assistant.memory.export(conversation.chat)
    if not lines:
        await conversation.say("nothing_to_export")
    start, number = 0, 1
    while start < len(lines):
        end = lines.find(b"\n", start + _DOCUMENT_BYTES) + 1 or len(lines)
        name = "history.jsonl" if number == 1 else f"history-{number}.jsonl"
        await conversation.send(
            name, SendDocument(**conversation.place, document=BufferedInputFile(lines[start:end], name))
        )
        start, number = end, number + 1


async def forget(conversation: Conversation) -> None:
    incoming, assistant = conversation.incoming, conversation.assistant
    if incoming.is_group and not conversation.is_owner:
        await conversation.say("owner_only")
    elif incoming.text.lower() == "everything":
        chats = await assistant.database.read(histories_of, conversation.chat.partition(":")[0])
        for chat in chats:
            await assistant.memory.release(chat)
        await assistant.pipeline.timings.flush()
        await conversation.write_once(_erase, chats, conversation.turn.claim.id)
        await assistant.database.scrub()
        await conversation.show_menu(conversation.word("forgotten"))
    elif incoming.is_button:
        await conversation.show_menu(conversation.word("forget_cancelled"))
    else:
        choices = [(conversation.word("erase"), "forget everything"), (conversation.word("keep"), "forget nothing")]
        await conversation.say("forget_question", [choices])


def _erase(connection: Connection, chats: list[ChatKey], before_turn_id: int) -> None:
    erase_chats(connection, chats)
    inbox.blank(connection, chats, before_turn_id)
