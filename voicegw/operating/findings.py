"""What one check found, and how that is shown."""

import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import Literal

from voicegw.errors import NotDownloadedError, VoicegwError
from voicegw.logs import redact

Status = Literal["ok", "warning", "failed"]

_MARKS: dict[Status, str] = {"ok": "ok", "warning": "WARN", "failed": "FAIL"}
_INDENT = " " * 6


@dataclass(frozen=True)
class Finding:
    area: str
    subject: str
    status: Status
    detail: str
    fix: str = ""
    ms: int | None = None
    is_fallback: bool = False

    @property
    def title(self) -> str:
        return f"{self.area} {self.subject}{' (fallback)' if self.is_fallback else ''}"

    def warning(self, cause: str, fix: str) -> "Finding":
        """A further finding about the same subject."""
        return replace(self, status="warning", detail=redact(cause), fix=fix, ms=None)

    def __str__(self) -> str:
        took = "" if self.ms is None else f"{self.ms} ms"
        head = f"{_MARKS[self.status]:<5} {self.title:<44} {took:>8}"
        if self.status == "ok":
            return f"{head}  {self.detail}"
        return f"\n{_INDENT}".join(filter(None, [head.rstrip(), self.detail, self.fix and f"Fix: {self.fix}"]))


async def attempt(area: str, subject: str, check: Callable[[], Awaitable[str]], usual_fix: str) -> Finding:
    """Times a check. One that fails, however it does, must not keep the others from running."""
    started, fix = time.monotonic(), ""
    status: Status
    try:
        status, detail = "ok", await check()
    except NotDownloadedError as error:
        fix = "`voicegw doctor --download` fetches and tries it."
        return Finding(area, subject, "warning", error.cause, fix)
    except VoicegwError as error:
        status, detail, fix = "failed", error.cause, error.fix or usual_fix
    except Exception as error:
        said = str(error) if isinstance(error, OSError) else f"unexpected {type(error).__name__}"
        status, detail, fix = "failed", said, usual_fix
    return Finding(area, subject, status, redact(detail), redact(fix), round(1000 * (time.monotonic() - started)))
