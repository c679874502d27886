"""What the pipeline needs from an edge: Telegram, the command line or the dashboard."""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Protocol

from voicegw.exchange import Transcript, VoiceNote
from voicegw.think import Answer, Question

# Fetches audio on entry. The edge may hold a place for it until exit, to bound memory.
AudioSource = Callable[[], AbstractAsyncContextManager[bytes]]


@dataclass(frozen=True)
class Request:
    question: Question  # its text is what was typed: the message, or a note's caption
    audio: AudioSource | None = None
    quoted_audio: AudioSource | None = None  # a voice note that the message replies to
    wants_voice: bool = False
    single_note: bool = False  # never send the opening ahead
    decision: tuple[str, bool] | None = None  # an approval's id, and whether the user accepted it


class Channel(Protocol):
    def heard(self, transcript: Transcript) -> None: ...

    def writing(self, text: str) -> None:
        """The reply so far. It must return at once."""

    async def send_text(self, answer: Answer) -> None:
        """Sends only what an earlier run of this turn did not."""

    async def send_voice(self, note: VoiceNote) -> None: ...
