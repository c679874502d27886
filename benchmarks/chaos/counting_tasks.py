"""`voicegw`, which on SIGUSR1 also writes its number of asyncio tasks to `tasks` in its home folder."""

import asyncio
import signal
from pathlib import Path

from voicegw.cli import main

if __name__ == "__main__":
    signal.signal(signal.SIGUSR1, lambda *_: (Path.home() / "tasks").write_text(str(len(asyncio.all_tasks()))))
    main()
