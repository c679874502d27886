"""Copies everything from SQLite to PostgreSQL, in one transaction. It knows no table by name."""

from collections.abc import Callable
from contextlib import closing

from sqlalchemy import Connection, Table, func, select, text

from voicegw.config import Config
from voicegw.errors import ConfigError, StorageError
from voicegw.storage.database import SQLITE_FILE, Database
from voicegw.storage.lock import lock_data
from voicegw.storage.schema import every_table

_BATCH_ROWS = 2000


def move_to_postgres(config: Config, on_copied: Callable[[str, int], None]) -> None:
    """Calls `on_copied` with each table's name and row count. The SQLite file keeps its data."""
    if not config.database_url:
        raise ConfigError("there is nowhere to move to", fix=f"Set database_url in {config.path}.")
    if not (config.data_dir / SQLITE_FILE).is_file():
        raise ConfigError(f"there is no {SQLITE_FILE} in {config.data_dir}", fix="Check data_dir.")
    tables = every_table().sorted_tables
    with (
        lock_data(config.data_dir, fix="Stop it first, so that nothing is left behind."),
        closing(Database(config.model_copy(update={"database_url": None}))) as sqlite,
        closing(Database(config)) as postgres,
        sqlite.reading() as source,
        postgres.writing() as target,
    ):
        _reserve(target, tables)
        for table in tables:
            on_copied(table.name, _copy(source, target, table))
            _continue_numbering(source, target, table)


def _reserve(target: Connection, tables: list[Table]) -> None:
    names = ", ".join(map(target.dialect.identifier_preparer.format_table, tables))
    target.execute(text(f"LOCK TABLE {names} IN EXCLUSIVE MODE"))
    if used := [table.name for table in tables if target.execute(select(table).limit(1)).first()]:
        raise StorageError(
            f"the PostgreSQL database already holds data, in {', '.join(used)}",
            fix="Point database_url at an empty database, and move before the first serve on it.",
        )


def _copy(source: Connection, target: Connection, table: Table) -> int:
    count = 0
    for rows in source.execute(select(table)).mappings().partitions(_BATCH_ROWS):
        target.execute(table.insert(), [dict(row) for row in rows])
        count += len(rows)
    return count


def _continue_numbering(source: Connection, target: Connection, table: Table) -> None:
    """Goes on from the highest id ever given, since an old button may still name a deleted row."""
    if (column := table.autoincrement_column) is None:
        return
    ever_given = source.scalar(text("SELECT seq FROM sqlite_sequence WHERE name = :name"), {"name": table.name})
    if last := ever_given or source.scalar(select(func.max(column))):
        target.execute(select(func.setval(func.pg_get_serial_sequence(table.name, column.name), last)))
