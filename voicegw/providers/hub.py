"""Local models by Hugging Face name or folder: downloaded once, converted to CTranslate2, kept in the user's cache.

A model appears in the cache by one rename, so an interrupted run leaves nothing that passes for a finished one.
"""

import asyncio
import hashlib
import os
import pickle
import shutil
import sys
import threading
import zipfile
from collections.abc import Callable
from concurrent.futures import Future
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import platformdirs
import structlog
from filelock import FileLock
from tqdm import tqdm

from voicegw.errors import NotDownloadedError, ProviderError
from voicegw.providers.checkpoint import WEIGHT_PATTERNS, Checkpoint

# Fills a `ctranslate2.specs` model, vocabulary included.
BuildSpec = Callable[[Checkpoint], Any]

_CONVERTED_WEIGHTS = "model.bin"
_KEPT_FILES = ("tokenizer.json", "tokenizer_config.json", "preprocessor_config.json", "generation_config.json")
_SMALL_FILES = (*_KEPT_FILES, "config.json", "vocab.json", "added_tokens.json", "vocabulary.json", "vocabulary.txt")
_REPORTED_BYTES = 20_000_000

log = structlog.get_logger()


def cache_folder() -> Path:
    return Path(os.environ.get("CACHE_DIRECTORY") or platformdirs.user_cache_path("voicegw")) / "models"


async def fetch_model(name: str, build_spec: BuildSpec, *, may_download: bool = True) -> Path:
    """`model_folder` on a daemon thread: Python waits for other threads at exit, and a download may take an hour."""
    outcome: Future[Path] = Future()
    outcome.set_running_or_notify_cancel()

    def work() -> None:
        try:
            outcome.set_result(model_folder(name, build_spec, may_download=may_download))
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=work, name="fetch-model", daemon=True).start()
    return await asyncio.wrap_future(outcome)


def model_folder(name: str, build_spec: BuildSpec, *, may_download: bool = True) -> Path:
    """A folder that CTranslate2 can load. `name` is a hub name or an absolute path. Raises ProviderError."""
    is_folder = Path(name).is_absolute()
    if is_folder and (Path(name) / _CONVERTED_WEIGHTS).exists():
        return Path(name)
    try:
        target = cache_folder() / (_fingerprint(Path(name)) if is_folder else name.replace("/", "--"))
        if not target.exists():
            if not (is_folder or may_download):
                raise NotDownloadedError(f"{name} is not downloaded yet", fix="`voicegw doctor` fetches it.")
            _install(name, build_spec, target)
    except OSError as error:
        raise ProviderError(f"cannot prepare {name}: {error.strerror} ({error.filename})") from None
    return target


def _fingerprint(folder: Path) -> str:
    """Changes with the folder's files, so that a retrained model is converted again."""
    files = [(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in sorted(folder.iterdir())]
    return f"{folder.name}-{hashlib.sha256(repr(files).encode()).hexdigest()[:12]}"


def _install(name: str, build_spec: BuildSpec, target: Path) -> None:
    work = target.with_name(f".{target.name}.partial")
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(target.with_name(f".{target.name}.lock")):
        if target.exists():  # another process got there first
            return
        source = Path(name) if Path(name).is_absolute() else _download(name, work / "downloaded")
        if not (source / _CONVERTED_WEIGHTS).exists():
            source = _convert(name, source, build_spec, work / "converted")
        source.rename(target)
        shutil.rmtree(work)


def _download(name: str, folder: Path) -> Path:
    import huggingface_hub

    for abandoned in folder.rglob("*.incomplete"):
        abandoned.unlink()
    try:
        offered = huggingface_hub.list_repo_files(name)
        forms = ([file for file in offered if fnmatch(file, form)] for form in (_CONVERTED_WEIGHTS, *WEIGHT_PATTERNS))
        weights = next(filter(None, forms), [])
        progress: Any = type("Progress", (_Progress,), {"model": name})
        for file in [*(file for file in _SMALL_FILES if file in offered), *weights]:
            huggingface_hub.hf_hub_download(name, file, local_dir=folder, tqdm_class=progress)
    except Exception as error:  # the hub's client lets its HTTP library's errors through
        status = getattr(getattr(error, "response", None), "status_code", None)
        cause = f"HTTP {status}" if status else getattr(error, "strerror", None) or type(error).__name__
        fix = "Check the model's name, the connection to huggingface.co and the free space in the cache."
        raise ProviderError(f"cannot download {name} ({cause})", fix=fix) from None
    return folder


def _convert(name: str, source: Path, build_spec: BuildSpec, folder: Path) -> Path:
    _announce(f"Converting {name}, once", "converting_model", model=name)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    try:
        spec = build_spec(Checkpoint(source))
        spec.validate()
        spec.optimize(quantization="int8")
    except (KeyError, TypeError, ValueError, pickle.UnpicklingError, zipfile.BadZipFile) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        fix = "Name a model of this kind in CTranslate2 or Transformers form."
        raise ProviderError(f"cannot convert {name}: {cause}", fix=fix) from None
    spec.save(str(folder))
    for file in _KEPT_FILES:
        if (source / file).exists():
            shutil.copyfile(source / file, folder / file)
    return folder


def _announce(sentence: str, event: str, **fields: object) -> None:
    if sys.stderr.isatty():
        print(sentence, file=sys.stderr)
    else:
        log.warning(event, **fields)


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
        return super().update(n)
