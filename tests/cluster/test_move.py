import json
from contextlib import closing

import pytest
from sqlalchemy import JSON, Boolean, Double, Integer, LargeBinary, delete, select

from tests.gateway import until
from tests.postgres import sql
from tests.standins.groq import FOREVER, Reply
from voicegw.errors import ConfigError, StorageError
from voicegw.storage.database import Database
from voicegw.storage.move import move_to_postgres
from voicegw.storage.schema import every_table
from voicegw.storage.tables.tools import reminders

TABLES = every_table().sorted_tables


def sample(column, number):
    values = {Boolean: number == 1, Double: 1.8e9 + number / 7, LargeBinary: bytes([0, 255, number]), Integer: number}
    values[JSON] = {"പേര്": [number, None]} if number == 1 else None
    return next((value for kind, value in values.items() if isinstance(column.type, kind)), f"വരി {number}%")


def row_of(table, number):
    return {column.name: sample(column, number) for column in table.c}


def contents(config):
    with closing(Database(config)) as database, database.reading() as connection:
        return {table.name: connection.execute(select(table).order_by(*table.primary_key)).all() for table in TABLES}


@pytest.fixture
def filled(make_config):
    """Two rows in every table, and a third reminder that was deleted."""
    config = make_config(database_url=None)
    with closing(Database(config)) as database, database.writing() as connection:
        for table in TABLES:
            connection.execute(table.insert(), [row_of(table, 1), row_of(table, 2)])
        connection.execute(reminders.insert(), row_of(reminders, 3))
        connection.execute(delete(reminders).where(reminders.c.id == 3))
    return config


def test_every_row_of_every_table_arrives_and_no_id_is_given_twice(filled, make_config, database_url):
    target, counts = make_config(database_url=database_url), {}
    move_to_postgres(target, counts.__setitem__)
    assert contents(target) == contents(filled) and counts == {table.name: 2 for table in TABLES}
    next_ids = dict(sql(database_url, "SELECT sequencename, nextval(sequencename::text) FROM pg_sequences"))
    assert next_ids.pop("reminders_id_seq") == 4 and set(next_ids.values()) == {3}

    with pytest.raises(StorageError, match="already holds data"):
        move_to_postgres(target, counts.__setitem__)


def test_an_interrupted_move_leaves_the_target_empty(filled, make_config, database_url):
    def interrupt(table, _rows):
        if table == TABLES[-1].name:
            raise KeyboardInterrupt

    target = make_config(database_url=database_url)
    with pytest.raises(KeyboardInterrupt):
        move_to_postgres(target, interrupt)
    assert not any(contents(target).values())


@pytest.mark.parametrize(("url", "named"), [(None, "database_url"), ("postgresql://unused/", "voicegw.db")])
def test_a_missing_source_or_target_is_named(make_config, url, named):
    with pytest.raises(ConfigError, match=named):
        move_to_postgres(make_config(database_url=url), print)


async def test_a_running_bot_is_refused_and_its_waiting_turn_resumes_after_the_move(scene, voicegw, database_url):
    scene.configure(database_url=None)
    on_sqlite = await scene.launch()
    scene.ask(scene.chats[0], is_spoken=False)
    scene.faults["llm", scene.ask(scene.chats[0], is_spoken=True)] = Reply(delay_s=FOREVER)
    await until(lambda: not scene.faults)
    scene.configure(database_url=database_url)
    refused = voicegw("move")
    assert refused.returncode == 1 and "already running" in refused.stderr

    on_sqlite.kill()
    await on_sqlite.wait()
    moved = voicegw("move")
    assert moved.returncode == 0 and "inbox" in moved.stdout, moved.stderr
    await scene.launch()
    scene.ask(scene.chats[0], is_spoken=False)
    await scene.settle()
    assert not any(scene.ledger.failures.values()) and scene.ledger.duplicates == (0, 0)
    groq = scene.gateway.groq
    assert len(groq.transcriptions) == 1 and "is answer 1 in" in groq.chats[-1].prompt


def test_recall_finds_the_same_turns_on_both_databases(voicegw, make_config, database_url, tmp_path):
    things = ["the blue umbrella", "my passport", "അമ്മയുടെ താക്കോൽ", "the spare keys", "a library book"]
    places = ["under the stairs", "അലമാരയിൽ", "at Ravi's shop", "in the car"]
    said = [
        {
            "id": n,
            "role": "user",
            "text": f"I left {things[n % 5]} {places[n % 4]}.",
            "time": f"{2000 + n // 10}-05-08T1{n % 10}:00",
        }
        for n in range(300)
    ]
    (history := tmp_path / "history.jsonl").write_text("\n".join(map(json.dumps, said)))
    found = []
    for url in (None, database_url):
        make_config(database_url=url)
        assert voicegw("import", history, "--chat", 1).returncode == 0
        found.append(voicegw("recall", "--chat", 1, "--json", stdin="passport in the car\nതാക്കോലുകൾ എവിടെ\n").stdout)
    assert found[0] == found[1] and "passport" in found[0] and "താക്കോൽ" in found[0]
