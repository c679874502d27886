"""Runs the pipeline for a question, and tells the chat in plain words when a stage fails."""

import time
from contextlib import closing
from functools import partial

import structlog

from voicegw.errors import (
    AudioTooLongError,
    GarbledSpeechError,
    MalayalamUnsupportedError,
    NoSpeechError,
    ProviderError,
    RequestTooLargeError,
    SpeechError,
    UnreadableAudioError,
    VoicegwError,
)
from voicegw.hear import MAX_AUDIO_S
from voicegw.memory import Entry
from voicegw.telegram.conversation import Conversation
from voicegw.telegram.delivery.styled import Styled
from voicegw.telegram.downloads import MAX_FILE_BYTES, DownloadError
from voicegw.telegram.incoming import Incoming
from voicegw.telegram.reply import Reply
from voicegw.think import Question
from voicegw.turn.channel import Request
from voicegw.turn.inbox import Ending

log = structlog.get_logger()

# The first type that matches gives the wording, and whether the same message may work on a second try.
_NOTICES: dict[type[VoicegwError], tuple[str, bool]] = {
    NoSpeechError: ("no_speech", False),
    UnreadableAudioError: ("unreadable_audio", False),
    AudioTooLongError: ("audio_too_long", False),
    MalayalamUnsupportedError: ("malayalam_unsupported", False),
    GarbledSpeechError: ("garbled", False),
    RequestTooLargeError: ("too_long_for_model", False),
    DownloadError: ("download_failed", True),
    ProviderError: ("provider_failed", True),
}


async def answer(conversation: Conversation, decision: tuple[str, bool] | None = None) -> Ending:
    request = _request(conversation, decision)
    with closing(Reply(conversation, is_spoken=request.wants_voice)) as reply:
        try:
            progress = await conversation.assistant.pipeline.answer(request, reply, conversation.turn)
        except tuple(_NOTICES) as error:
            reply.close()
            await _tell_failure(conversation, error)
            return "failed"
    await _tell_missing_voice(conversation, reply, progress.speech_error)
    return "done" if decision else "answered"


async def remind(conversation: Conversation) -> None:
    assistant, turn = conversation.assistant, conversation.turn
    _follow_language_of(conversation, conversation.incoming.text)
    text = conversation.word("reminder", text=conversation.incoming.text)
    await conversation.show(Styled(f"⏰ {text}"))
    await assistant.memory.record(conversation.chat, turn.key, [Entry("assistant", text, time.time())])
    if conversation.settings.voice_mode != "off":
        with closing(Reply(conversation, is_spoken=True)) as reply:
            try:
                await assistant.pipeline.say(text, conversation.settings, reply, turn)
            except SpeechError as error:
                await _tell_missing_voice(conversation, reply, error)


def retry_button(conversation: Conversation) -> list[list[tuple[str, str]]]:
    return [[(conversation.word("try_again"), f"retry {conversation.turn.claim.id}")]]


def _request(conversation: Conversation, decision: tuple[str, bool] | None) -> Request:
    incoming, mode, download = conversation.incoming, conversation.settings.voice_mode, conversation.edge.downloads.open
    question = Question(
        conversation.chat,
        conversation.turn.key,
        "" if decision else incoming.text,
        conversation.turn.claim.received_at,
        conversation.settings,
        user_id=incoming.user_id,
        speaker=incoming.user_name if incoming.is_group else None,
        quoted=incoming.quoted,
        is_owner_chat=conversation.is_owner and not incoming.is_group,
    )
    return Request(
        question,
        audio=partial(download, incoming.audio) if incoming.audio else None,
        quoted_audio=partial(download, incoming.quoted_audio) if incoming.quoted_audio else None,
        wants_voice=mode == "always" or (mode == "auto" and incoming.audio is not None),
        decision=decision,
    )


def _follow_language_of(conversation: Conversation, text: str) -> None:
    if not conversation.settings.language:
        route = conversation.assistant.pipeline.router.plan(text[:500]).route
        conversation.language = "ml" if route in ("malayalam", "mixed", "manglish") else "en"


async def _tell_failure(conversation: Conversation, error: VoicegwError) -> None:
    log.warning("reply_failed", chat=conversation.chat, cause=str(error))
    if conversation.incoming.kind == "question" and not conversation.incoming.audio:
        _follow_language_of(conversation, conversation.incoming.text)
    line, may_work = next(notice for kind, notice in _NOTICES.items() if isinstance(error, kind))
    limits = {"minutes": f"{MAX_AUDIO_S / 60:.0f}", "megabytes": MAX_FILE_BYTES // 2**20}
    await conversation.say(line, retry_button(conversation) if may_work else (), **limits)


async def _tell_missing_voice(conversation: Conversation, reply: Reply, error: SpeechError | None) -> None:
    if error:
        log.error("voice_failed", chat=conversation.chat, cause=str(error))
        await conversation.say("voice_failed")
    elif reply.is_voice_refused:
        # The key makes this a weekly notice rather than one after every reply.
        incoming, mailbox = conversation.incoming, conversation.edge.mailbox
        notice = Incoming(
            "notice", incoming.chat_id, "voice_refused", incoming.topic, app_language=conversation.language
        )
        key = f"voice-refused:{conversation.chat}"
        await conversation.assistant.database.write(mailbox.post, key, conversation.chat, notice)
        mailbox.queue.wake()
