"""One way to run queries, on SQLite or PostgreSQL.

A query is a plain function whose first argument is a connection. The event loop hands it to `read` or `write`,
which run it on a thread; commands use `reading` and `writing` directly.
"""

import asyncio
import json
import os
import sqlite3
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, closing, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar

from sqlalchemy import URL, Connection, Engine, Table, create_engine, event, exc
from sqlalchemy.dialects import sqlite

from voicegw.config import Config
from voicegw.errors import ConfigError, StorageError
from voicegw.storage import schema

if TYPE_CHECKING:
    from sqlalchemy.dialects import postgresql

P = ParamSpec("P")
T = TypeVar("T")

SQLITE_FILE = "voicegw.db"
_THREADS = 4
_BUSY_TIMEOUT_S = 30
_SERVER_REFUSALS = ("25006", "42501")  # PostgreSQL: a read-only standby, and a missing privilege
# Error text must not quote a message, and Malayalam is stored as itself rather than as escapes.
_ENGINE_OPTIONS: dict[str, Any] = {"hide_parameters": True, "json_serializer": partial(json.dumps, ensure_ascii=False)}


def upsert(connection: Connection, table: Table) -> "sqlite.Insert | postgresql.Insert":
    """An INSERT with `on_conflict_do_nothing` and `on_conflict_do_update`, for either database."""
    if connection.dialect.name == "sqlite":
        return sqlite.insert(table)
    from sqlalchemy.dialects import postgresql

    return postgresql.insert(table)


class Database:
    def __init__(self, config: Config) -> None:
        """Opens the database, creating or migrating it as needed."""
        self.url = config.database_url
        self.path = config.data_dir / SQLITE_FILE
        try:
            config.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not self.url and not self.path.exists():
                self.path.touch(mode=0o600)
        except OSError as error:
            raise StorageError(f"cannot use {config.data_dir}: {error.strerror}", fix="Check data_dir.") from None
        if self.url:
            self._reader = self._writer = _postgres_engine(self.url)
        else:
            self._reader = _sqlite_engine(self.path, "BEGIN")
            self._writer = _sqlite_engine(self.path, "BEGIN IMMEDIATE")
        self._read_threads = ThreadPoolExecutor(_THREADS, "db-read")
        # SQLite takes one writer at a time, and a queue is fairer and quicker than its busy wait.
        self._write_threads = ThreadPoolExecutor(_THREADS if self.url else 1, "db-write")
        with self.reading() as connection:
            is_current = schema.is_current(connection)
        if not is_current:
            with self.writing() as connection:
                schema.migrate(connection)

    def reading(self) -> AbstractContextManager[Connection]:
        return _transaction(self._reader)

    def writing(self) -> AbstractContextManager[Connection]:
        return _transaction(self._writer)

    async def read(self, query: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        return await _run(self._read_threads, self._reader, lambda connection: query(connection, *args, **kwargs))

    async def write(self, change: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        """One transaction. It survives a killed process; on SQLite a power cut may undo it until a `flush`."""
        return await _run(self._write_threads, self._writer, lambda connection: change(connection, *args, **kwargs))

    async def flush(self) -> None:
        """Puts all finished writes on the disk, while others go on. PostgreSQL has done so at each commit."""
        if not self.url:
            await asyncio.get_running_loop().run_in_executor(self._read_threads, self._sync_log)

    def _sync_log(self) -> None:
        # All that synchronous=FULL adds to a commit. SQLite locks other files, so closing this one drops no lock.
        try:
            with Path(f"{self.path}-wal").open("rb") as log:
                os.fsync(log)
        except OSError as error:
            raise StorageError(f"the database failed: {error.strerror}") from error

    async def scrub(self) -> None:
        """Rewrites SQLite's files, because deleted rows linger in its log and in the slack of its pages."""
        if not self.url:
            await asyncio.get_running_loop().run_in_executor(self._write_threads, self._rewrite)

    def _rewrite(self) -> None:
        try:
            with closing(sqlite3.connect(self.path, timeout=_BUSY_TIMEOUT_S)) as connection:
                connection.execute("VACUUM")
                (is_busy, *_) = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        except sqlite3.OperationalError as error:
            raise StorageError(f"the database failed: {error}") from error
        if is_busy:
            raise StorageError("another program is reading the database, so deleted text is still on disk")

    def close(self) -> None:
        self._read_threads.shutdown(cancel_futures=True)
        self._write_threads.shutdown()
        for engine in {self._reader, self._writer}:
            engine.dispose()


async def _run(threads: ThreadPoolExecutor, engine: Engine, work: Callable[[Connection], T]) -> T:
    def in_transaction() -> T:
        with _transaction(engine) as connection:
            return work(connection)

    return await asyncio.get_running_loop().run_in_executor(threads, in_transaction)


@contextmanager
def _transaction(engine: Engine) -> Iterator[Connection]:
    try:
        with engine.begin() as connection:
            yield connection
    except exc.DBAPIError as error:
        if type(error) not in (exc.OperationalError, exc.DatabaseError) and not _is_about_server(error):
            raise  # a mistake in a query, which trying again would not mend
        reason = str(error.orig).partition("\n")[0]
        raise StorageError(f"the database failed: {reason}") from error


def _is_about_server(error: exc.DBAPIError) -> bool:
    return error.connection_invalidated or getattr(error.orig, "sqlstate", None) in _SERVER_REFUSALS


def _sqlite_engine(path: Path, begin: str) -> Engine:
    connect_args = {"timeout": _BUSY_TIMEOUT_S, "isolation_level": None}
    engine = create_engine(URL.create("sqlite", database=str(path)), connect_args=connect_args, **_ENGINE_OPTIONS)

    @event.listens_for(engine, "connect")
    def set_up(connection: sqlite3.Connection, _: object) -> None:
        for pragma in ("journal_mode=WAL", "synchronous=NORMAL", "foreign_keys=ON"):
            connection.execute(f"PRAGMA {pragma}")

    @event.listens_for(engine, "begin")
    def start(connection: Connection) -> None:
        connection.exec_driver_sql(begin)

    return engine


def _postgres_engine(url: str) -> Engine:
    try:
        from voicegw.storage.postgres import open_engine
    except ImportError:
        raise ConfigError("database_url needs the postgres extra", fix="Run: pip install '.[postgres]'") from None
    return open_engine(url, pool_size=2 * _THREADS, **_ENGINE_OPTIONS)
