"""What every engine offers."""

import json
import re
from abc import ABC, abstractmethod
from dataclasses import dataclass

from voicegw.errors import MalayalamUnsupportedError
from voicegw.exchange import Json
from voicegw.hear.languages import Spoken
from voicegw.hear.recording import Recording
from voicegw.providers.failures import BadAnswerError

# OpenAI's own weights, under the names that their publishers give them.
_STOCK_WHISPER = re.compile(
    r"(?:openai--)?(?:faster-)?(?:distil-)?(?:whisper-)?"
    r"(?:1|turbo|(?:tiny|base|small|medium|large)(?:-v\d)?(?:-turbo)?(?:\.en)?)(?:-ct2)?",
    re.IGNORECASE,
)
_EXTRA_TIMEOUT_PER_S = 0.1


@dataclass(frozen=True)
class Heard:
    text: str | None  # None if the engine only identified the language
    language: str | None  # None if it does not say
    mean_log_probability: float = 0
    hit_token_cap: bool = False


class Engine(ABC):
    pieces_at_once = 4  # of one note
    model_path: str | None = None

    def __init__(self, provider: str, model: str) -> None:
        self.provider, self.model = provider, model
        self.name = f"{provider}/{model}" if model else provider
        self.is_stock_whisper = bool(_STOCK_WHISPER.fullmatch(model.rpartition("/")[2]))

    def longest_s(self, language: str | None) -> float:
        """The most audio that one call may take."""
        return float("inf")

    @abstractmethod
    async def transcribe(self, recording: Recording, language: str | None, spoken: Spoken) -> Heard:
        """With no `language`, the engine detects it. Raises ProviderError."""

    async def warm(self, *, is_fallback: bool) -> None:  # noqa: B027
        """Pays one-time costs."""

    async def aclose(self) -> None:  # noqa: B027
        """Lets go of connections and models."""

    def _parse(self, answer: bytes, text_key: str) -> Json:
        try:
            fields = json.loads(answer)
        except ValueError:
            fields = None
        if not (isinstance(fields, dict) and isinstance(fields.get(text_key), str)):
            raise BadAnswerError(f"{self.name} did not answer with a transcript in JSON")
        return fields


def deadline_s(timeout_s: float, recording: Recording) -> float:
    return timeout_s + _EXTRA_TIMEOUT_PER_S * recording.seconds


def malayalam_unsupported(engine: Engine) -> MalayalamUnsupportedError:
    return MalayalamUnsupportedError(
        f"Malayalam was heard, and {engine.name} cannot write it down",
        fix="Set SARVAM_API_KEY, or name a Malayalam model under stt.by_language.ml (see docs/hearing.md).",
    )
