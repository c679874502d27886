"""Commands about a turn: /stop, /retry, and the buttons that approve a tool."""

from sqlalchemy import Connection

from voicegw.telegram import answering
from voicegw.telegram.conversation import Conversation
from voicegw.telegram.incoming import Incoming
from voicegw.turn import inbox
from voicegw.turn.inbox import Ending


async def stop(conversation: Conversation) -> None:
    stopped = await conversation.write_once(inbox.stop_head, conversation.chat, conversation.turn.claim.id)
    if stopped:
        conversation.edge.worker.cancel(stopped)
    await conversation.say("stopped" if stopped else "nothing_to_stop")


async def retry(conversation: Conversation) -> None:
    """A failed turn goes on from its checkpoints. An answered one is taken out of the prompt and asked anew."""
    assistant, chat, mailbox = conversation.assistant, conversation.chat, conversation.edge.mailbox

    def ask_anew(connection: Connection, question: Incoming) -> None:
        mailbox.post(connection, f"retry:{conversation.turn.key}", chat, question)

    async def try_again() -> bool:
        if conversation.incoming.is_button:
            return await assistant.database.write(mailbox.reopen, chat, int(conversation.incoming.text))
        if not (last := await assistant.database.read(inbox.last_question, chat)):
            return False
        turn_id, ending, payload = last
        if ending == "failed":
            return await assistant.database.write(mailbox.reopen, chat, turn_id)
        question = Incoming.from_json(payload)
        # Asking another's question again would act with their rights.
        if question.user_id != conversation.incoming.user_id or not await assistant.memory.retract_last(chat):
            return False
        await assistant.database.write(ask_anew, question)
        return True

    if not await conversation.once(try_again):
        await conversation.say("nothing_to_retry")
    mailbox.queue.wake()


async def decide(conversation: Conversation) -> Ending:
    incoming, thinker = conversation.incoming, conversation.assistant.pipeline.thinker
    is_accepted = incoming.command == "approve"
    if not await thinker.claim(conversation.chat, incoming.text, incoming.user_id, conversation.turn.key):
        await conversation.say("approval_closed")
        return "done"
    await conversation.drop_buttons()
    return await answering.answer(conversation, (incoming.text, is_accepted))
