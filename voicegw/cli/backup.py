"""`voicegw backup`."""

import time
from pathlib import Path
from typing import Annotated

import typer

from voicegw.cli.common import ConfigOption, start
from voicegw.errors import ConfigError


def command(
    file: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="The archive, or a folder for one named by its date.")
    ] = None,
    restore: Annotated[bool, typer.Option("--restore", help="Put FILE back. The bot must be stopped.")] = False,
    force: Annotated[bool, typer.Option("--force", help="With --restore, replace an existing database.")] = False,
    config: ConfigOption = None,
) -> None:
    """Archive the database, scripts and pronunciations while the bot runs, or restore them."""
    from voicegw.operating import backup

    loaded = start(config)
    if restore:
        if not (file and file.is_file()):
            raise ConfigError(f"there is no file {file}" if file else "--restore needs the archive's name")
        outside = backup.restore(loaded, file, replace=force)
        print(f"Restored {file}.")
        if outside:
            print("These came from outside data_dir; copy back any that you need:", *outside, sep="\n  ")
        return
    archive = file or Path()
    if archive.is_dir():
        archive /= time.strftime("voicegw-%Y%m%d-%H%M%S.tar.gz")
    contents = backup.back_up(loaded, archive)
    print(
        f"Wrote {archive} ({archive.stat().st_size / 1e6:.2f} MB): {contents[0]} and {len(contents) - 1} other files."
    )
    print("It holds no .env, so keep your secrets somewhere else.")
