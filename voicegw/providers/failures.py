"""What an OpenAI-style server's refusal means, as a typed error.

A server's own words may hold the organisation's id, a failed generation or part of the prompt. So only codes,
numbers and the names of request fields are taken from them.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from voicegw.errors import ProviderError, RequestTooLargeError

_DURATION = re.compile(r"(\d+(?:\.\d+)?)(ms|h|m|s|$)")
_SECONDS_IN = {"h": 3600, "m": 60, "s": 1, "": 1, "ms": 0.001}
_TRY_AGAIN = re.compile(r"try again in ([\d.hms]+)")
_LIMIT = re.compile(r"\(([A-Z]{3,4})\): Limit (\d+)(?:, Used (\d+))?")
_OVER_CONTEXT = re.compile(r"context.{0,20}(?:length|size|window)|reduce the length|prompt is too long", re.IGNORECASE)
_CONTEXT_SIZE = re.compile(r"(?:context length is|context size \() ?(\d+)")
_NO_TOOLS = re.compile(r"not support tools|support tool use|tools param requires|tool calling.? is not supported")
_FIELDS = re.compile(r"\b(?:reasoning_\w+|max_(?:completion_)?tokens|stream_options|tool_choice|tools|prompt|file)\b")
_UNSUPPORTED_FIELD = re.compile(r"property '(\w{1,40})' is unsupported")
_CODE = re.compile(r"[a-z_]{3,40}")


class ProviderTimeoutError(ProviderError):
    """The model did not start, went quiet or did not finish in time."""

    def __init__(self, cause: str, *, fix: str = "") -> None:
        super().__init__(cause, fix=fix, retryable=True)


class DroppedConnectionError(ProviderError):
    """The server hung up before any response, as when it closes a kept connection just as that is reused."""


class BadAnswerError(ProviderError):
    """The server works, but the model wrote nothing usable. Asking again may help."""

    def __init__(self, cause: str, *, fix: str = "") -> None:
        super().__init__(cause, fix=fix, retryable=True)


class NoAccessError(ProviderError):
    """No request can succeed: the key is refused, or the model is gone."""


class ToolsUnsupportedError(ProviderError):
    """The same request may pass without its tools."""


class OutputCapError(ProviderError):
    """The output cap alone is over a limit, so waiting never helps."""

    def __init__(self, cause: str, *, limit_tokens: int) -> None:
        super().__init__(cause)
        self.limit_tokens = limit_tokens


@dataclass(frozen=True)
class Limit:
    name: str  # such as TPM: tokens per minute
    size: int
    used: int

    @property
    def is_daily(self) -> bool:
        return self.name.endswith("D")


class RateLimitedError(ProviderError):
    def __init__(self, cause: str, *, retry_after_s: float | None, limit: Limit | None = None) -> None:
        super().__init__(cause, retryable=True, retry_after_s=retry_after_s)
        self.limit = limit


def held_back(subject: str, wait_s: float) -> RateLimitedError:
    """For a request that was not sent, because the server would have refused it."""
    return RateLimitedError(f"{subject} is at its rate limit", retry_after_s=wait_s)


def seconds_in(duration: str) -> float | None:
    """Reads `7`, `1.57s` or `2h3m4s`."""
    parts = _DURATION.findall(duration.strip()[:40])
    return sum(float(count) * _SECONDS_IN[unit] for count, unit in parts) if parts else None


def refusal(subject: str, status: int | None, body: object, headers: Mapping[str, str]) -> ProviderError:
    """`status` is None for an error sent inside a stream."""
    error = body.get("error", body) if isinstance(body, dict) else body
    fields = error if isinstance(error, dict) else {"message": error}
    message = str(fields.get("message") or "")[:2000]
    code = next((word for key in ("code", "type") if _CODE.fullmatch(word := str(fields.get(key)))), "")
    stated = (fields.get("status_code"), fields.get("code"))
    status = status or next((number for number in stated if isinstance(number, int)), None)
    shown = ", ".join(filter(None, [f"HTTP {status}" if status else "", code])) or "no code"
    found = _LIMIT.search(message)
    limit = Limit(found[1], int(found[2]), int(found[3] or 0)) if found else None

    if code == "tool_use_failed":
        return BadAnswerError(f"{subject} wrote a tool call that cannot be used ({shown})")
    if limit and "too large" in message:
        cause = f"the request is over the {limit.name} limit of {limit.size} tokens on {subject}"
        kind = OutputCapError if limit.name == "OTPM" else RequestTooLargeError
        return kind(cause, limit_tokens=limit.size)
    if status == 402 or code == "insufficient_quota":
        return NoAccessError(f"{subject} refused for lack of credit ({shown})", fix="Check the account's billing.")
    if status == 429 or code == "rate_limit_exceeded":
        reached = f"{limit.name} limit of {limit.size}" if limit else "rate limit"
        wait_s = _wait_s(message, headers)
        return RateLimitedError(f"{subject} reached its {reached}", retry_after_s=wait_s, limit=limit)
    if status == 413 or code == "context_length_exceeded" or (status == 400 and _OVER_CONTEXT.search(message)):
        size = fields.get("n_ctx") or ((found := _CONTEXT_SIZE.search(message)) and int(found[1]))
        cause = f"the request is too large for {subject} ({shown})"
        return RequestTooLargeError(cause, limit_tokens=size if isinstance(size, int) else None)
    if _NO_TOOLS.search(message):
        return ToolsUnsupportedError(f"{subject} does not take tools ({shown})")
    if status in (401, 403):
        return NoAccessError(f"{subject} refused access ({shown})", fix="Check the provider's API key.")
    if status == 404 or code in ("model_not_found", "model_decommissioned"):
        fix = "Check the model's name, which may be retired, and the provider's base_url."
        return NoAccessError(f"{subject} was not found ({shown})", fix=fix)
    if status is None or status in (408, 409, 498) or status >= 500:
        return ProviderError(f"{subject} failed ({shown})", retryable=True, retry_after_s=_wait_s(message, headers))
    blamed = ", ".join(dict.fromkeys(_UNSUPPORTED_FIELD.findall(message) + _FIELDS.findall(message)))
    return ProviderError(f"{subject} refused the request ({shown}){blamed and f', over {blamed}'}")


def _wait_s(message: str, headers: Mapping[str, str]) -> float | None:
    if re.fullmatch(r"[\d.]+", header := headers.get("retry-after", "")):
        return seconds_in(header)
    return seconds_in(found[1].rstrip(".")) if (found := _TRY_AGAIN.search(message)) else None
