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
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from pathlib import Path
from typing import Any

import platformdirs
import structlog

from voicegw.errors import NotDownloadedError, ProviderError
from voicegw.providers.local.checkpoint import WEIGHT_PATTERNS, Checkpoint

# Fills a `ctranslate2.specs` model, vocabulary included.
BuildSpec = Callable[[Checkpoint], Any]

_CONVERTED_WEIGHTS = "model.bin"
_KEPT_FILES = ("tokenizer.json", "tokenizer_config.json", "preprocessor_config.json", "generation_config.json")
_SMALL_FILES = (*_KEPT_FILES, "config.json", "vocab.json", "added_tokens.json", "vocabulary.json", "vocabulary.txt")

# A caller that must not start a download, such as a quick check, sets this to False around its calls.
may_download: ContextVar[bool] = ContextVar("may_download", default=True)

log = structlog.get_logger()


def cache_folder() -> Path:
    return Path(os.environ.get("CACHE_DIRECTORY") or platformdirs.user_cache_path("voicegw")) / "models"


async def fetch_model(name: str, build_spec: BuildSpec) -> Path:
    """`model_folder`, off the event loop and safe to cancel."""
    return await _on_daemon_thread(lambda: model_folder(name, build_spec))


async def fetch_files(
    name: str, needed: Sequence[str], first_of: Sequence[str] = (), *, target: Path | None = None
) -> Path:
    """A folder with the `needed` files and one of `first_of`, unconverted. A folder given as `name` comes back."""
    if Path(name).is_absolute():
        return Path(name)
    folder = target or _cached(name)

    def fetch(work: Path) -> Path:
        _download(name, work / "downloaded", needed=needed, first_of=first_of)
        return work / "downloaded"

    return await _on_daemon_thread(lambda: _install(name, folder, fetch))


def model_folder(name: str, build_spec: BuildSpec) -> Path:
    """A folder that CTranslate2 can load. `name` is a hub name or an absolute path. Raises ProviderError."""
    if (source := Path(name)).is_absolute():
        with _file_errors(name):
            if (source / _CONVERTED_WEIGHTS).exists():
                return source
            target = _cached(_fingerprint(source))
        return _install(name, target, lambda work: _convert(name, source, build_spec, work / "converted"))

    def fetch(work: Path) -> Path:
        _download(
            name, files := work / "downloaded", optional=_SMALL_FILES, first_of=(_CONVERTED_WEIGHTS, *WEIGHT_PATTERNS)
        )
        return files if (files / _CONVERTED_WEIGHTS).exists() else _convert(name, files, build_spec, work / "converted")

    return _install(name, _cached(name), fetch)


async def _on_daemon_thread(work: Callable[[], Path]) -> Path:
    """Python waits for other threads at exit, and a download may take an hour."""
    outcome: Future[Path] = Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=copy_context().run, args=[run], name="fetch-model", daemon=True).start()
    return await asyncio.wrap_future(outcome)


def _cached(name: str) -> Path:
    return cache_folder() / name.replace("/", "--")


def _fingerprint(folder: Path) -> str:
    """Changes with the folder's files, so that a retrained model is converted again."""
    files = [(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in sorted(folder.iterdir())]
    return f"{folder.name}-{hashlib.sha256(repr(files).encode()).hexdigest()[:12]}"


@contextmanager
def _file_errors(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        where = f" ({error.filename})" if error.filename not in (None, name) else ""
        raise ProviderError(f"cannot prepare {name}: {error.strerror}{where}") from None


def _install(name: str, target: Path, make: Callable[[Path], Path]) -> Path:
    """`make` gets a scratch folder, which outlives an interruption, and returns the finished folder inside it."""
    with _file_errors(name):
        if target.exists():
            return target
        if not (may_download.get() or Path(name).is_absolute()):
            raise NotDownloadedError(f"{name} is not downloaded yet")
        from filelock import FileLock

        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(target.with_name(f".{target.name}.lock")):
            if not target.exists():  # another process may have got there first
                work = target.with_name(f".{target.name}.partial")
                make(work).rename(target)
                shutil.rmtree(work)
    return target


def _download(name: str, folder: Path, **files: Sequence[str]) -> None:
    from voicegw.providers.local.download import download  # the hub's client is slow to import

    download(name, folder, **files)


def _convert(name: str, source: Path, build_spec: BuildSpec, folder: Path) -> Path:
    if sys.stderr.isatty():
        print(f"Converting {name}, once", file=sys.stderr)
    else:
        log.warning("converting_model", model=name)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    try:
        spec = build_spec(Checkpoint(source))
        spec.validate()
        spec.optimize(quantization="int8")
    except (KeyError, TypeError, ValueError, pickle.UnpicklingError, zipfile.BadZipFile) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        fix = "Name a whole model, in CTranslate2 or Transformers form."
        raise ProviderError(f"cannot convert {name}: {cause}", fix=fix) from None
    spec.save(str(folder))
    for file in _KEPT_FILES:
        if (source / file).exists():
            shutil.copyfile(source / file, folder / file)
    return folder
