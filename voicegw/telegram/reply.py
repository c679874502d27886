"""Shows one reply in its chat: a chat action and a draft while it is made, then its text and voice."""

import asyncio
import math
from itertools import count

import structlog
from aiogram.methods import SendChatAction, SendMessageDraft, SendVoice
from aiogram.types import BufferedInputFile

from voicegw.exchange import Transcript, VoiceNote
from voicegw.telegram.api import RefusedError
from voicegw.telegram.conversation import Conversation, entities_of
from voicegw.telegram.delivery.markdown import render
from voicegw.telegram.delivery.styled import Styled
from voicegw.think import Answer

log = structlog.get_logger()

_ACTION_EVERY_S = 4  # Telegram shows one for 5 s
_FIRST_DRAFT_S, _DRAFT_EVERY_S = 0.08, 0.8  # a reply that is written sooner needs no draft
_QUOTE_CHARS, _OPEN_QUOTE_CHARS = 2000, 300


class Reply:
    """The pipeline's channel. Close it when the turn ends."""

    def __init__(self, conversation: Conversation, *, is_spoken: bool) -> None:
        self._conversation, self._courier = conversation, conversation.edge.courier
        self._action = "record_voice" if is_spoken else "typing"
        self._quote = Styled()
        self._written = ""
        self._drafts = count()
        self._next_draft: asyncio.TimerHandle | None = None
        self.is_voice_refused = False
        self._show_action()

    def heard(self, transcript: Transcript) -> None:
        conversation, text = self._conversation, transcript.text
        conversation.language = conversation.settings.language or transcript.language
        shown = text if len(text) <= _QUOTE_CHARS else f"{next(Styled(text).messages(_QUOTE_CHARS)).text} …"
        if transcript.doubtful:
            shown += "\n" + conversation.word("doubtful")
        kind = "blockquote" if len(shown) <= _OPEN_QUOTE_CHARS else "expandable_blockquote"
        self._quote = Styled.all(kind, shown) + Styled("\n")

    def writing(self, text: str) -> None:
        self._written = text
        if not self._next_draft and not self._conversation.incoming.is_group:
            delay_s = _DRAFT_EVERY_S if next(self._drafts) else _FIRST_DRAFT_S
            self._next_draft = asyncio.get_running_loop().call_later(delay_s, self._show_draft)

    async def send_text(self, answer: Answer) -> None:
        self._stop_drafts()
        conversation, text = self._conversation, self._quote + render(answer.text)
        for line in answer.confirmations:
            text += Styled("\n\n") + Styled.all("italic", line)
        await conversation.show(text, name="text")
        for approval in answer.approvals:
            choices = [(conversation.word(command), f"{command} {approval.id}") for command in ("approve", "decline")]
            await conversation.show(Styled(approval.description), [choices], name=f"approval:{approval.id}")

    async def send_voice(self, note: VoiceNote) -> None:
        if self.is_voice_refused:
            return
        voice, duration_s = BufferedInputFile(note.ogg_opus, "reply.ogg"), math.ceil(note.duration_s)
        message = SendVoice(**self._conversation.place, voice=voice, duration=duration_s)
        try:
            await self._courier.send(message, self._conversation.turn.confirm)
        except RefusedError as refused:  # as under a privacy setting, where text still gets through
            log.warning("voice_refused", cause=refused.cause)
            self.is_voice_refused = True

    def close(self) -> None:
        self._stop_drafts()
        self._next_action.cancel()

    def _show_action(self) -> None:
        action = SendChatAction(**self._conversation.place, action=self._action)
        self._courier.hint(self._conversation.incoming.chat_id, action)
        self._next_action: asyncio.TimerHandle = asyncio.get_running_loop().call_later(
            _ACTION_EVERY_S, self._show_action
        )

    def _show_draft(self) -> None:
        self._next_draft = None
        conversation = self._conversation
        if parts := list((self._quote + render(self._written)).messages()):
            draft = SendMessageDraft(
                **conversation.place,
                draft_id=conversation.turn.claim.id,
                text=parts[-1].text,
                entities=entities_of(parts[-1]),
                can_stop=True,
            )
            self._courier.hint(conversation.incoming.chat_id, draft)

    def _stop_drafts(self) -> None:
        if self._next_draft:
            self._next_draft.cancel()
