"""The lock that gives one process the SQLite data."""

import fcntl
from pathlib import Path
from typing import TextIO

from voicegw.errors import VoicegwError


def lock_data(data_dir: Path, *, fix: str) -> TextIO:
    """Held until the file is closed or the process ends. `fix` is the advice if a bot holds it."""
    file = (data_dir / "serve.lock").open("w")
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        raise VoicegwError(f"another voicegw serve is already running on {data_dir}", fix=fix) from None
    return file
