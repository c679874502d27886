"""The queue's own rules, with several queues in one process."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from sqlalchemy import text

from tests.gateway import until
from tests.postgres import sql
from voicegw.errors import ConfigError, StorageError
from voicegw.storage.database import Database
from voicegw.turn import inbox
from voicegw.turn.cluster import ClusterQueue, members
from voicegw.turn.worker import Worker


class Handler:
    def __init__(self):
        self.begun, self.ended = [], []
        self.may_end = asyncio.Event()

    async def handle(self, turn):
        self.begun.append(turn.claim.key)
        await self.may_end.wait()
        await turn.confirm()
        self.ended.append(turn.claim.key)
        return "done"


@pytest.fixture
def database(make_config, database_url):
    with closing(Database(make_config(database_url=database_url))) as opened:
        yield opened


@pytest.fixture
def queue(database):
    return ClusterQueue(database, database.url)


@pytest.fixture
async def start_worker(database, queue):
    tasks, workers = [], []

    def start(handler, own_queue=queue):
        workers.append(worker := Worker(database))
        tasks.append(asyncio.create_task(own_queue.run(lambda lane, is_ours: worker.drain(lane, handler, is_ours))))

    yield start
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, *(worker.park() for worker in workers), return_exceptions=True)


def post(connection, queue, *keys, lane="1"):
    for key in keys:
        inbox.add(connection, key, "1", lane, {"text": key})
        queue.announce(connection, lane)


def test_processes_that_start_together_make_the_schema_once(make_config, database_url):
    config = make_config(database_url=database_url)
    Database(config).close()

    def start(_):
        with closing(Database(config)) as database:
            ClusterQueue(database, database_url)

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(start, range(4)))
    assert sql(database_url, "SELECT count(*) FROM procrastinate_jobs") == [(0,)]


def test_a_newer_procrastinate_has_its_migrations_applied_once(database, queue, monkeypatch, tmp_path):
    (tmp_path / "00.01.00_01_old.sql").write_text("SELECT 1 / 0")
    (tmp_path / "99.00.00_01_new.sql").write_text("CREATE TABLE newer (share text DEFAULT '100%')")
    monkeypatch.setattr("procrastinate.schema.migrations_path", tmp_path)
    for _ in range(2):
        ClusterQueue(database, database.url)
    assert sql(database.url, "SELECT * FROM newer") == []


def test_a_job_is_stored_with_its_turn_or_not_at_all(database, queue):
    with pytest.raises(ZeroDivisionError), database.writing() as connection:
        post(connection, queue, "undone")
        raise ZeroDivisionError
    with database.writing() as connection:
        post(connection, queue, "kept", lane="2")
    assert sql(database.url, "SELECT lock FROM procrastinate_jobs") == [("2",)]


async def test_a_lane_has_one_drainer_and_other_lanes_do_not_wait_for_it(database, queue, start_worker):
    handler, other = Handler(), ClusterQueue(database, database.url)
    start_worker(handler)
    start_worker(handler, other)
    await until(lambda: queue.processes == other.processes == 2)
    await database.write(post, queue, "a", "b", "c")
    await database.write(post, other, "x", lane="2")
    await until(lambda: len(handler.begun) == 2)
    await asyncio.sleep(1.2)
    assert sorted(handler.begun) == ["a", "x"]
    handler.may_end.set()
    await until(lambda: len(handler.ended) == 4 and not sql(database.url, "SELECT 1 FROM procrastinate_jobs"))
    assert [key for key in handler.ended if key != "x"] == ["a", "b", "c"]


async def test_a_process_that_lost_a_lane_does_not_take_its_next_turn(database, queue, start_worker):
    start_worker(handler := Handler())
    await database.write(post, queue, "a", "b")
    await until(lambda: handler.begun)
    given_away = """
        WITH other AS (INSERT INTO procrastinate_workers (last_heartbeat) VALUES ('infinity') RETURNING id)
        UPDATE procrastinate_jobs SET id = id + 100, worker_id = (SELECT id FROM other) WHERE status = 'doing'
    """
    sql(database.url, f"DELETE FROM procrastinate_events; {given_away}")
    handler.may_end.set()
    await until(lambda: handler.ended)
    await asyncio.sleep(0.7)
    assert handler.begun == ["a"]


async def test_a_turn_stopped_by_another_process_frees_its_lane(database, queue, start_worker):
    start_worker(handler := Handler())
    await database.write(post, queue, "a", "b")
    await until(lambda: handler.begun)
    await database.write(inbox.stop_head, "1", 99)
    await until(lambda: handler.begun == ["a", "b"], 10)


async def test_a_transaction_left_open_is_ended_once_it_blocks_a_turn(database, queue, start_worker, monkeypatch):
    monkeypatch.setattr(members, "_STUCK_S", 0.5)
    await database.write(post, queue, "a")
    with pytest.raises(StorageError), database.writing() as frozen:
        frozen.execute(text("UPDATE inbox SET attempts = 3"))
        start_worker(handler := Handler())
        await until(lambda: handler.begun, 10)


async def test_nul_in_a_text_does_not_fail_the_write(database):
    await database.write(inbox.add, "a\0b", "1", "1", {"text": "c\0d"})
    assert (claim := await database.write(inbox.claim, "1", "me")).key == "a\ufffdb" and claim.payload["text"] == "c\0d"


def test_a_database_that_cannot_hold_malayalam_is_refused(make_config, postgres):
    with pytest.raises(ConfigError, match="LATIN1"):
        Database(make_config(database_url=postgres.new_database("ENCODING LATIN1 TEMPLATE template0")))
