"""Every failure that voicegw expects. A subclass exists where a caller would act differently.

An error's text is for the operator: it names the cause and holds no secret and no message text.
What a chat is told depends on the error's type alone.
"""


class VoicegwError(Exception):
    """`fix` says what the operator can do about it, when that is known."""

    def __init__(self, cause: str, *, fix: str = "") -> None:
        super().__init__(f"{cause.rstrip('.')}. {fix}" if fix else cause)
        self.cause = cause
        self.fix = fix


class ConfigError(VoicegwError):
    """The config, a secret or the command line is wrong. Commands exit with status 2."""


class InputError(VoicegwError):
    """A file or text that the user supplied cannot be used."""


class StorageError(VoicegwError):
    """The database cannot be reached or written, as on a full disk."""


class ProviderError(VoicegwError):
    """A model, local or remote, gave no usable result."""

    def __init__(
        self, cause: str, *, fix: str = "", retryable: bool = False, retry_after_s: float | None = None
    ) -> None:
        super().__init__(cause, fix=fix)
        self.retryable = retryable
        self.retry_after_s = retry_after_s


class RequestTooLargeError(ProviderError):
    """Waiting never helps; a smaller request may. `limit_tokens` counts the output cap too."""

    def __init__(self, cause: str, *, limit_tokens: int | None = None) -> None:
        super().__init__(cause)
        self.limit_tokens = limit_tokens


class NotDownloadedError(ProviderError):
    """A local model is not in the cache, and this is no moment to fetch it."""


class UnreadableAudioError(InputError):
    """The file is not audio, is damaged, or has no audio track."""


class AudioTooLongError(InputError):
    """The audio is over the size or length limit."""


class NoSpeechError(InputError):
    """The audio holds no words."""


class GarbledSpeechError(VoicegwError):
    """Speech was heard, but the transcript is a loop or noise."""


class MalayalamUnsupportedError(GarbledSpeechError):
    """Malayalam was heard, and no model at hand can write it down."""


class SpeechError(VoicegwError):
    """No voice, fallbacks included, could speak."""
