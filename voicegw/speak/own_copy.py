"""An agent's editable copy of a shipped script. It follows upgrades until somebody changes it."""

import hashlib
from pathlib import Path

import structlog

from voicegw.speak.script_files import write_atomically

_IN_WHEEL = Path(__file__).with_name("shipped")
SHIPPED_FOLDER = _IN_WHEEL if _IN_WHEEL.is_dir() else Path(__file__).parents[2] / "scripts" / "tts"

log = structlog.get_logger()


def own_copy_path(name: str, data_dir: Path) -> Path:
    return data_dir / "tts" / f"{name}_voice.py"


def refresh(copy: Path) -> None:
    """Writes the shipped script to `copy`, unless that is current or was edited."""
    shipped = (SHIPPED_FOLDER / copy.name).read_bytes()
    origin = copy.with_name(f".{copy.name}.origin")  # the hash of the shipped script that was last copied
    try:
        present = copy.read_bytes() if copy.exists() else None
        is_unedited = present in (None, shipped) or (origin.exists() and origin.read_bytes() == _hash(present or b""))
        if is_unedited and present != shipped:
            write_atomically(copy, shipped)
        if is_unedited and (not origin.exists() or origin.read_bytes() != _hash(shipped)):
            write_atomically(origin, _hash(shipped), 0o600)
    except OSError as error:
        log.warning("tts_script_not_copied", path=str(copy), cause=error.strerror)


def _hash(content: bytes) -> bytes:
    return hashlib.sha256(content).hexdigest().encode()
