"""`voicegw export`: prints a chat's history."""

from voicegw.cli.common import ChatOption, ConfigOption, start


def command(chat: ChatOption, config_path: ConfigOption = None) -> None:
    """Print a chat's messages as JSON Lines, in the form that `import` reads."""
    import sys
    from contextlib import closing

    from voicegw.memory.transfer.exporting import export_lines
    from voicegw.storage.database import Database

    config = start(config_path)
    with (
        closing(Database(config)) as database,
        database.reading() as connection,
        closing(export_lines(connection, config, chat)) as lines,
    ):
        if first := next(lines, None):
            sys.stdout.buffer.write(first)
            sys.stdout.buffer.writelines(lines)
        else:
            print(f"Chat {chat} has no messages.", file=sys.stderr)
