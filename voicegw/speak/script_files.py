"""Finds the scripts that a command runs, notices when they change, and replaces them in one step."""

import hashlib
import os
import re
import shlex
import shutil
import tempfile
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

_SCRIPT_SUFFIXES = {".sh", ".bash", ".py", ".js", ".mjs", ".ts", ".rb", ".pl", ".php", ".lua"}
_MAX_SCRIPT_BYTES = 1 << 20
_NOT_A_PATH = re.compile(r"[-;&|<>()]|\{\w+\}$|$")  # an option, an operator or a placeholder


def programs_in(command: str, folder: Path) -> dict[str, Path]:
    """The existing programs and scripts among a command's words, by the word that names each.

    Other files do not count: a command may write to them.
    """
    found = {}
    for word in _words(command):
        path = folder / os.path.expandvars(os.path.expanduser(word))  # noqa: PTH111, as ~nobody must not raise
        with suppress(OSError):
            if "/" not in word and not path.is_file():
                path = Path(shutil.which(word) or path)
            if path.is_file() and (path.suffix in _SCRIPT_SUFFIXES or os.access(path, os.X_OK)):
                found[word] = path
    return found


def is_script(path: Path) -> bool:
    with path.open("rb") as file:
        return path.suffix in _SCRIPT_SUFFIXES or file.read(2) == b"#!"


def fingerprint(path: Path) -> bytes:
    """Of the content, so that a version keeps its name through a rollback; for a large program, of size and date."""
    try:
        status = path.stat()
        if status.st_size > _MAX_SCRIPT_BYTES or not is_script(path):
            return f"{status.st_size} {status.st_mtime_ns}".encode()
        return hashlib.sha256(path.read_bytes()).digest() + oct(status.st_mode & 0o100).encode()
    except OSError:
        return b""


def write_atomically(path: Path, content: bytes, mode: int = 0o700) -> None:
    """A process that has opened the old file keeps it, and no process sees half of the new one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fchmod(descriptor, mode)
            with suppress(PermissionError):  # under sudo, the service must still be able to read it
                owner = (path if path.exists() else path.parent).stat()
                os.fchown(descriptor, owner.st_uid, owner.st_gid)
            os.fsync(descriptor)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)


@lru_cache(maxsize=32)
def _words(command: str) -> tuple[str, ...]:
    """Those that could name a program, also inside a quoted command such as the one after `sh -c`."""
    lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    words: list[str] = []
    previous = ""
    with suppress(ValueError):  # an unclosed quote is for the shell to report
        for word in lexer:
            if ">" not in previous and not _NOT_A_PATH.match(word):
                words += [word, *(_words(word) if " " in word and word != command else ())]
            previous = word
    return tuple(words)
