"""`voicegw import`: adds a file's messages to a chat's history."""

from pathlib import Path
from typing import Annotated

import typer

from voicegw.cli.common import ChatOption, ConfigOption, start


def command(
    file: Annotated[Path, typer.Argument(help="JSON Lines, or Telegram Desktop's result.json.")],
    chat: ChatOption,
    config_path: ConfigOption = None,
) -> None:
    """Add a file's messages to a chat's history. All or nothing, and safe to repeat."""
    import gc
    from contextlib import closing

    from rich.console import Console
    from rich.progress import Progress, TaskID

    from voicegw.errors import InputError
    from voicegw.memory import import_entries
    from voicegw.memory.transfer.reading import read_history
    from voicegw.storage.database import Database
    from voicegw.storage.settings import read_settings

    config = start(config_path)
    gc.disable()  # it would walk every message read so far, again and again
    bot_id = (config.secrets.get("TELEGRAM_BOT_TOKEN") or "").partition(":")[0] or None
    console = Console(stderr=True)
    bars: dict[str, TaskID] = {}
    with closing(Database(config)) as database, Progress(console=console, disable=not console.is_terminal) as progress:

        def show(stage: str, done: int, total: int) -> None:
            if stage not in bars:
                bars[stage] = progress.add_task(stage)
            progress.update(bars[stage], completed=done, total=total)

        with database.reading() as connection:
            zone = config.zone(read_settings(connection, chat))
        try:
            with progress.open(file, "r", encoding="utf-8-sig", description="Reading") as opened:
                entries = read_history(opened, zone, bot_id)
        except OSError as error:
            raise InputError(f"cannot read {file}: {error.strerror}") from None
        except InputError as error:
            raise InputError(f"{file}: {error.cause}", fix=f"{error.fix} Nothing was imported.".strip()) from None
        result = import_entries(database, chat, entries, show)
    print(f"Imported {result.added:,} messages into chat {chat}; {result.already_there:,} were there already.")
    if result.without_text:
        print(f"Left out {result.without_text:,} with no text, such as photos and voice notes.")
