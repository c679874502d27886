"""The log: standard error, JSON lines unless it is a terminal, with secrets removed from the formatted text."""

import logging
import re
import sys
import traceback
from collections.abc import Iterable
from types import TracebackType

import structlog
from structlog.typing import EventDict, WrappedLogger

from voicegw.errors import VoicegwError

_SHORTEST_SECRET = 6  # anything shorter would blank out ordinary words
_SECRET_SHAPES = re.compile(r"\d{5,}(?::|%3A)[\w-]{30,}|\b(?:gsk_|sk-)[\w-]{16,}|(?<=://)[^/\s:@]*:[^/\s@]+(?=@)")
_secrets: set[str] = set()


def hide(secrets: Iterable[str]) -> None:
    """Keeps these values out of every later log line and error message."""
    _secrets.update(secret for secret in secrets if len(secret) >= _SHORTEST_SECRET)


def redact(text: str) -> str:
    for secret in sorted(_secrets, key=len, reverse=True):
        text = text.replace(secret, "[secret]")
    return _SECRET_SHAPES.sub("[secret]", text)


def _describe(error: BaseException, trace: TracebackType | None) -> str:
    # A foreign exception's text may quote a message, as validation and SQL errors do, so only its place is kept.
    said = f": {error}" if isinstance(error, VoicegwError | OSError) else ""
    return f"{''.join(traceback.format_tb(trace))}{type(error).__qualname__}{said}"


def _format_exception(_logger: WrappedLogger, _level: str, event: EventDict) -> EventDict:
    raised = event.pop("exc_info", None)
    error = sys.exception() if raised is True else raised[1] if isinstance(raised, tuple) else raised
    if isinstance(error, BaseException):
        event["exception"] = _describe(error, error.__traceback__)
    return event


class _RedactingFormatter(structlog.stdlib.ProcessorFormatter):
    def format(self, record: logging.LogRecord) -> str:
        return redact(super().format(record))


def configure(level: int = logging.INFO) -> None:
    """`level` applies to voicegw's own lines. Libraries log warnings and worse, through the same redaction."""
    stamps: list[structlog.typing.Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
    ]
    renderer: structlog.typing.Processor = (
        structlog.dev.ConsoleRenderer()
        if sys.stderr.isatty()
        else structlog.processors.JSONRenderer(ensure_ascii=False)
    )
    handler = logging.StreamHandler()
    handler.setFormatter(
        _RedactingFormatter(
            foreign_pre_chain=stamps,
            processors=[structlog.stdlib.ProcessorFormatter.remove_processors_meta, _format_exception, renderer],
        )
    )
    logging.basicConfig(handlers=[handler], level=max(level, logging.WARNING), force=True)
    logging.captureWarnings(True)
    logging.getLogger("voicegw").setLevel(level)
    structlog.configure(
        processors=[structlog.stdlib.filter_by_level, *stamps, structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        logger_factory=lambda *_: logging.getLogger("voicegw"),
        wrapper_class=structlog.stdlib.BoundLogger,
    )
