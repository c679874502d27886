"""A throwaway PostgreSQL server on a loopback port, run from the installed programs.

with Postgres() as server:
    url = server.new_database()
"""

import os
import shutil
import socket
import subprocess
import tempfile
from itertools import count
from pathlib import Path

import psycopg

MISSING = "PostgreSQL's initdb is neither on the PATH nor under /usr/lib/postgresql"


def find_programs():
    """The folder that holds them, or None. Debian keeps it off the PATH."""
    on_path = shutil.which("initdb")
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
    return Path(on_path).resolve().parent if on_path else debian[-1].parent if debian else None


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Postgres:
    def __init__(self, *, flushes=False):
        """Without `flushes` it still survives its own crash, though not the machine's."""
        self._flushes, self._names = flushes, count()
        self._user = "nobody" if os.geteuid() == 0 else None  # the server refuses to run as root
        self._is_running = False

    def __enter__(self):
        self._folder, self._port = Path(tempfile.mkdtemp(prefix="voicegw-postgres-")), free_port()
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run("initdb", "--username=voicegw", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync")
        self.start()
        return self

    def __exit__(self, *_):
        if self._is_running:
            self.stop("immediate")
        shutil.rmtree(self._folder)

    def start(self):
        options = f"-h 127.0.0.1 -p {self._port} -k '' {'' if self._flushes else '-F'}"
        self._run("pg_ctl", "--wait", "--log", self._folder / "log", "--options", options, "start")
        self._is_running = True

    def stop(self, mode):
        """`fast` is an orderly stop, and `immediate` a crash."""
        self._run("pg_ctl", "--wait", "--mode", mode, "stop")
        self._is_running = False

    @property
    def pid(self):
        return int((self._folder / "data/postmaster.pid").read_text().split()[0])

    def new_database(self, options=""):
        """Returns its URL."""
        server, name = f"postgresql://voicegw@127.0.0.1:{self._port}", f"test{next(self._names)}"
        sql(f"{server}/postgres", f"CREATE DATABASE {name} {options}")
        return f"{server}/{name}"

    def _run(self, program, *words):
        command = [find_programs() / program, "--pgdata", self._folder / "data", *words]
        done = subprocess.run(command, user=self._user, cwd=self._folder, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr


def sql(url, statement):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else None
