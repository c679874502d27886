"""A consistent copy of the database in one file, for SQLite and for PostgreSQL."""

import os
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path
from typing import Protocol

from sqlalchemy import URL, make_url

from voicegw.config import Config
from voicegw.errors import ConfigError, InputError, StorageError, VoicegwError
from voicegw.storage.database import SQLITE_FILE

_BUSY_TIMEOUT_S = 30
_POSTGRES_DEADLINE_S = 3600
_OTHER_CLIENTS = (
    "SELECT 1 FROM pg_stat_activity"
    " WHERE datname = current_database() AND backend_type = 'client backend' AND pid <> pg_backend_pid()"
)


class Snapshots(Protocol):
    file_name: str

    def take(self, snapshot: Path) -> None: ...

    def has_data(self) -> bool: ...

    def put_back(self, snapshot: Path) -> None:
        """All or nothing."""


def snapshots_of(config: Config) -> Snapshots:
    return _Postgres(make_url(config.database_url)) if config.database_url else _Sqlite(config)


class _Sqlite:
    file_name = SQLITE_FILE

    def __init__(self, config: Config) -> None:
        self._path = config.data_dir / SQLITE_FILE

    def take(self, snapshot: Path) -> None:
        if not self._path.exists():
            raise InputError(f"there is no database in {self._path.parent}", fix="Check --config and data_dir.")
        try:
            # One read transaction, so the bot writes on. Unlike a copy of the pages, it carries no deleted text.
            with closing(sqlite3.connect(self._path, timeout=_BUSY_TIMEOUT_S)) as connection:
                connection.execute("VACUUM INTO ?", [str(snapshot)])
        except sqlite3.Error as error:
            raise StorageError(f"the database could not be copied: {error}") from None
        _check_integrity(snapshot)

    def has_data(self) -> bool:
        return self._path.exists()

    def put_back(self, snapshot: Path) -> None:
        _check_integrity(snapshot)
        # SQLite would apply the old database's log to the new one.
        for suffix in ("-wal", "-shm"):
            Path(f"{self._path}{suffix}").unlink(missing_ok=True)
        with snapshot.open("rb") as file:
            os.fsync(file.fileno())
        snapshot.replace(self._path)


def _check_integrity(snapshot: Path) -> None:
    try:
        with closing(sqlite3.connect(snapshot)) as connection:
            connection.execute("SELECT version_num FROM alembic_version")
            (verdict,) = connection.execute("PRAGMA quick_check(1)").fetchone()
    except sqlite3.DatabaseError as error:
        verdict = str(error)
    if verdict != "ok":
        raise StorageError(f"the database in the backup is not sound: {verdict}")


class _Postgres:
    file_name = "postgres.dump"

    def __init__(self, url: URL) -> None:
        self._url = url

    def take(self, snapshot: Path) -> None:
        self._run("pg_dump", "--format=custom", f"--file={snapshot}")

    def has_data(self) -> bool:
        return bool(self._ask("SELECT 1 FROM pg_tables WHERE schemaname = current_schema()"))

    def put_back(self, snapshot: Path) -> None:
        if self._ask(_OTHER_CLIENTS):
            raise VoicegwError("other programs are connected to the database", fix="Stop the bot on every machine.")
        ownerless = ("--no-owner", "--no-privileges")  # the role may have another name here
        self._run("pg_restore", "--clean", "--if-exists", "--single-transaction", *ownerless, str(snapshot))

    def _ask(self, query: str) -> str:
        return self._run("psql", "--no-psqlrc", "--tuples-only", "--no-align", f"--command={query}").strip()

    def _run(self, program: str, *arguments: str) -> str:
        if not shutil.which(program):
            fix = "Install PostgreSQL's client programs (postgresql-client), at the server's version or newer."
            raise ConfigError(f"a backup of PostgreSQL needs {program}", fix=fix)
        # Every user of the machine can see a command line, so the password goes in the environment.
        url = self._url
        password = url.password or url.query.get("password")
        public = url._replace(password=None).difference_update_query(["password"])
        command = [program, "--no-password", f"--dbname={public.render_as_string()}", *arguments]
        environment = {"PGCONNECT_TIMEOUT": "10", **os.environ} | ({"PGPASSWORD": str(password)} if password else {})
        try:
            done = subprocess.run(
                command, env=environment, capture_output=True, text=True, timeout=_POSTGRES_DEADLINE_S
            )
        except subprocess.TimeoutExpired:
            raise StorageError(f"{program} did not finish within an hour") from None
        if done.returncode:
            # Later lines may quote a row.
            raise StorageError(done.stderr.partition("\n")[0] or f"{program} failed")
        return done.stdout
