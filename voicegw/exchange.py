"""The frozen values that stages hand to each other."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Literal, Protocol, TypeVar

# One history: a Telegram chat id such as "42", or a chat and topic such as "-1001:5".
ChatKey = str
Route = Literal["english", "malayalam", "manglish", "mixed", "other"]
VoiceMode = Literal["auto", "always", "off"]
# A chat-completions message or tool schema, exactly as it is sent.
Json = dict[str, Any]

T = TypeVar("T")


class Step(Protocol):
    """Runs `work` once for a turn. After a restart, the stored result comes back instead, so it must be plain JSON."""

    async def __call__(self, name: str, work: Callable[[], Awaitable[T]]) -> T: ...


@dataclass(frozen=True)
class ChatSettings:
    """What a chat chose for itself. None leaves the choice to the config."""

    voice_mode: VoiceMode = "auto"
    voice: Literal["female", "male"] | None = None
    speed: float | None = None
    language: str | None = None  # ISO 639-1; None follows the user
    timezone: str | None = None
    model: str | None = None
    answers_every_note: bool = False  # groups only


@dataclass(frozen=True)
class Transcript:
    text: str
    language: str  # ISO 639-1
    provider: str
    doubtful: bool = False  # from a model known to mishear this language
    model_path: str | None = None  # local models only


@dataclass(frozen=True)
class Piece:
    """One sentence, or part of a long one, ready for a single voice."""

    text: str
    language: str  # of the voice, ISO 639-1
    route: Route
    source: str  # the same words before conversion, without markup, for a script that routes by itself


@dataclass(frozen=True)
class VoiceNote:
    ogg_opus: bytes
    duration_s: float
    pieces_spoken: int  # how many of the reply's pieces this note and the earlier ones cover
