import io
import shutil
import sqlite3
import tarfile
import threading
from contextlib import closing
from functools import partial

import pytest
from sqlalchemy import select

from tests import postgres
from voicegw.errors import ConfigError, InputError, StorageError, VoicegwError
from voicegw.memory import Entry, import_entries
from voicegw.operating.backup import back_up, restore
from voicegw.storage.database import Database
from voicegw.storage.lock import lock_data
from voicegw.storage.tables.memory import turns


def exchange(database, number):
    import_entries(database, "42", [Entry("user", f"ചോദ്യം {number}", number), Entry("assistant", "Yes.", number)])


def stored(config):
    with closing(Database(config)) as database, database.reading() as connection:
        return list(connection.scalars(select(turns.c.text).order_by(turns.c.seq)))


@pytest.fixture
def make_config(make_config):
    """These tests are about SQLite's files unless they name a server, under --postgres too."""
    return partial(make_config, database_url=None)


@pytest.fixture
def archive(make_config, database, tmp_path):
    exchange(database, 1)
    back_up(make_config(), path := tmp_path / "backup.tar.gz")
    return path


def test_an_agent_comes_back_whole_on_another_machine(make_config, database, voicegw, voice_script, tmp_path):
    config = make_config(tts={"providers": {"mine": {"command": "./speak.sh {input_path} {output_path}"}}})
    import_entries(database, "42", [Entry("user", "The spare key is under the lamp.", 1)])
    config.pronunciations_path.write_text("JARVIS = ജാർവിസ്\n")
    (config.data_dir / "tts").mkdir()
    shutil.copy(voice_script, config.data_dir / "tts" / "own.sh")
    (tmp_path / ".env").write_text("GROQ_API_KEY=stays-here\n")

    assert voicegw("backup").returncode == 0
    [archive] = tmp_path.glob("voicegw-*.tar.gz")
    assert archive.stat().st_mode & 0o777 == 0o600

    moved = make_config(data_dir=str(tmp_path / "elsewhere"))
    done = voicegw("backup", "--restore", archive)
    assert done.returncode == 0, done.stderr
    assert "under the lamp" in voicegw("recall", "spare key", "--chat", "42").stdout
    assert moved.pronunciations_path.read_text() == "JARVIS = ജാർവിസ്\n"
    assert (moved.data_dir / "tts" / "own.sh").stat().st_mode & 0o777 == 0o700
    assert (script := moved.data_dir / "restored" / "tts-mine" / "speak.sh").read_text() == voice_script.read_text()
    assert str(script) in done.stdout
    assert not any(b"stays-here" in path.read_bytes() for path in moved.data_dir.rglob("*") if path.is_file())


def test_a_copy_taken_during_writes_holds_only_whole_exchanges(make_config, database, tmp_path):
    config, stop = make_config(), threading.Event()
    exchange(database, 0)

    def keep_writing():
        number = 0
        while not stop.is_set():
            exchange(database, number := number + 1)

    (writer := threading.Thread(target=keep_writing)).start()
    try:
        for number in range(5):
            back_up(config, tmp_path / f"{number}.tar.gz")
    finally:
        stop.set()
        writer.join()
    everything = stored(config)
    for number in range(5):
        restore(copy := make_config(data_dir=f"copy{number}"), tmp_path / f"{number}.tar.gz", replace=False)
        texts = stored(copy)
        assert texts[-1] == "Yes."
        assert texts == everything[: len(texts)]


def test_a_database_is_replaced_only_when_asked_and_with_the_bot_stopped(make_config, database, archive):
    config = make_config()
    exchange(database, 2)
    log = (config.data_dir / "voicegw.db-wal").read_bytes()
    database.close()
    with pytest.raises(ConfigError, match="--force"):
        restore(config, archive, replace=False)
    with lock_data(config.data_dir, fix=""), pytest.raises(VoicegwError, match="Stop it first"):
        restore(config, archive, replace=True)
    assert len(stored(config)) == 4
    (config.data_dir / "voicegw.db-wal").write_bytes(log)  # as a killed bot leaves it
    restore(config, archive, replace=True)
    assert stored(config) == ["ചോദ്യം 1", "Yes."]


def test_a_backup_overwrites_nothing_and_needs_a_database(make_config, archive, tmp_path):
    with pytest.raises(ConfigError, match="exists already"):
        back_up(make_config(), archive)
    with pytest.raises(InputError, match="no database"):
        back_up(make_config(data_dir="empty"), tmp_path / "new.tar.gz")
    assert not list(tmp_path.glob("*new*")) + list(tmp_path.glob(".voicegw-*"))


def packed(name, content=b"", kind=tarfile.REGTYPE):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w:gz") as tar:
        member = tarfile.TarInfo(name)
        member.size, member.type = len(content), kind
        tar.addfile(member, io.BytesIO(content))
    return file.getvalue()


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda good: good[: len(good) // 2], "damaged"),
        (lambda good: good[:-8] + bytes(8), "damaged"),
        (lambda _: b"some other file", "not a voicegw backup"),
        (lambda _: packed("../voicegw.db"), "outside path"),
        (lambda _: packed("tts/link", kind=tarfile.SYMTYPE), "a link"),
        (lambda _: packed("postgres.dump"), "holds no voicegw.db"),
        (lambda _: packed("voicegw.db", b"not a database" * 100), "not sound"),
        (
            lambda _: packed(
                "voicegw.db", sqlite3.connect(":memory:").execute("CREATE TABLE t(a)").connection.serialize()
            ),
            "not sound",
        ),
    ],
)
def test_a_bad_archive_changes_nothing(make_config, database, archive, spoil, cause):
    exchange(database, 2)
    database.close()
    archive.write_bytes(spoil(archive.read_bytes()))
    with pytest.raises((InputError, StorageError), match=cause):
        restore(make_config(), archive, replace=True)
    assert len(stored(make_config())) == 4


@pytest.mark.skipif(not (postgres.find_programs() and shutil.which("pg_dump")), reason=postgres.MISSING)
def test_postgres_is_dumped_and_restored(make_config, tmp_path):
    with postgres.Postgres() as server:
        config = make_config(database_url=server.new_database().replace("voicegw@", "voicegw:p%40ss@"))
        with closing(Database(config)) as database:
            exchange(database, 1)
            back_up(config, archive := tmp_path / "backup.tar.gz")
            exchange(database, 2)
            with pytest.raises(VoicegwError, match="Stop the bot on every machine"):
                restore(config, archive, replace=True)
        with pytest.raises(ConfigError, match="--force"):
            restore(config, archive, replace=False)
        restore(config, archive, replace=True)
        restore(fresh := make_config(database_url=server.new_database()), archive, replace=False)
        assert stored(config) == stored(fresh) == ["ചോദ്യം 1", "Yes."]


def test_without_pg_dump_the_message_says_what_to_install(make_config, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(ConfigError, match=r"needs pg_dump.*postgresql-client"):
        back_up(make_config(database_url="postgresql:///voicegw"), tmp_path / "backup.tar.gz")
