"""Fetches files from Hugging Face, with progress on standard error."""

import sys
from collections.abc import Sequence
from fnmatch import filter as matching
from pathlib import Path
from typing import Any

import huggingface_hub
import structlog
from tqdm import tqdm

from voicegw.errors import ProviderError

_REPORTED_BYTES = 20_000_000
_FIX = "Check the model's name, the connection to huggingface.co and the free space in the cache."

log = structlog.get_logger()


def download(
    name: str, folder: Path, *, needed: Sequence[str] = (), optional: Sequence[str] = (), first_of: Sequence[str] = ()
) -> None:
    """Of the patterns in `first_of`, the first that the repository has files for is fetched. Finished files stay."""
    for abandoned in folder.rglob("*.incomplete"):
        abandoned.unlink()
    progress: Any = type("Progress", (_Progress,), {"model": name})
    try:
        offered = huggingface_hub.list_repo_files(name) if optional or first_of else []
        chosen: list[str] = next(filter(None, (matching(offered, pattern) for pattern in first_of)), [])
        for file in [*needed, *(file for file in optional if file in offered), *chosen]:
            huggingface_hub.hf_hub_download(name, file, local_dir=folder, tqdm_class=progress)
    except Exception as error:  # the hub's client lets its HTTP library's errors through
        status = getattr(getattr(error, "response", None), "status_code", None)
        cause = f"HTTP {status}" if status else getattr(error, "strerror", None) or type(error).__name__
        raise ProviderError(f"cannot download {name} ({cause})", fix=_FIX) from None
    if first_of and not chosen:
        raise ProviderError(f"{name} has none of {', '.join(first_of)}")


class _Progress(tqdm):  # type: ignore[type-arg]
    """For large files: a bar on a terminal, and elsewhere a log line for each tenth."""

    model: str

    def __init__(self, *, total: float | None = None, initial: float = 0, **_: Any) -> None:
        self._size, self._received = total or 0, initial
        has_bar = self._size > _REPORTED_BYTES and sys.stderr.isatty()
        title = f"Downloading {self.model}"
        super().__init__(desc=title, total=total, initial=initial, unit="B", unit_scale=True, disable=not has_bar)

    def update(self, n: float | None = 1) -> bool | None:
        before, self._received = self._received, self._received + (n or 0)
        if self.disable and self._size > _REPORTED_BYTES:
            tenths = int(10 * self._received / self._size)
            if not before or tenths > int(10 * before / self._size):
                log.warning("downloading_model", model=self.model, percent=10 * tenths, mb=round(self._size / 1e6))
        return super().update(n or 0)
