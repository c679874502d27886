"""`voicegw move`."""

from voicegw.cli.common import ConfigOption, start


def command(config: ConfigOption = None) -> None:
    """Copy all SQLite data into the empty PostgreSQL database at database_url."""
    from voicegw.storage.database import SQLITE_FILE
    from voicegw.storage.move import move_to_postgres

    def show(table: str, rows: int) -> None:
        if rows:
            print(f"{rows:>12,}  {table}", flush=True)

    loaded = start(config)
    move_to_postgres(loaded, show)
    print("Moved. Start voicegw serve, and it answers whatever was waiting.")
    print(f"Delete {loaded.data_dir / SQLITE_FILE} once all is well: /forget no longer reaches it.")
