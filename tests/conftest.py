import os
import subprocess
import sys

import pytest
import yaml
from hypothesis import settings

from tests.gateway import Gateway
from tests.postgres import MISSING, Postgres, find_programs
from voicegw.config import load_config
from voicegw.storage.database import Database

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command does
settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--postgres", action="store_true", help="make_config names a PostgreSQL database, not SQLite")


@pytest.fixture(scope="session")
def postgres():
    if not find_programs():
        pytest.skip(MISSING)
    with Postgres() as server:
        yield server


@pytest.fixture
def database_url(postgres):
    """An empty PostgreSQL database."""
    return postgres.new_database()


@pytest.fixture(autouse=True)
def no_ambient_secrets(monkeypatch, tmp_path):
    for name in list(os.environ):
        if name.endswith(("_API_KEY", "_BOT_TOKEN")) or name.startswith("VOICEGW_"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "xdg-config"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "xdg-data"))


@pytest.fixture
def make_config(tmp_path, request):
    """Writes config.yaml with these top-level keys, and loads it as a command would."""
    storage = {"data_dir": str(tmp_path / "data")}
    if request.config.getoption("--postgres"):
        storage["database_url"] = request.getfixturevalue("database_url")

    def make(**keys):
        path = tmp_path / "config.yaml"
        path.write_text(yaml.safe_dump(storage | keys, allow_unicode=True))
        return load_config(path)

    return make


@pytest.fixture
def database(make_config):
    opened = Database(make_config())
    yield opened
    opened.close()


@pytest.fixture
def voicegw(tmp_path, make_config):
    """Runs the real command with the config that `make_config` last wrote."""

    def run(*words, stdin=""):
        config = tmp_path / "config.yaml"
        if not config.exists():
            make_config()
        command = [sys.executable, "-m", "voicegw", *map(str, words), "--config", str(config)]
        return subprocess.run(command, input=stdin, capture_output=True, text=True, cwd=tmp_path, check=False)

    return run


@pytest.fixture
async def gateway(tmp_path):
    """The stand-ins and a config, for a `serve` process that the test starts."""
    async with Gateway(tmp_path) as opened:
        yield opened


@pytest.fixture
async def bot(gateway):
    await gateway.start()
    return gateway
