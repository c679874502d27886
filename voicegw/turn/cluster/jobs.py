"""Procrastinate's jobs, changed inside the inbox's transactions. A job means "drain this lane", and locks the lane.

A job carries nothing else, so one that is lost can be made again from the inbox. It is never retried, only
replaced, so a process that thaws cannot finish a job that has gone to another.
"""

from pathlib import Path

from procrastinate import SyncPsycopgConnector
from procrastinate.exceptions import ConnectorException
from procrastinate.jobs import Job
from procrastinate.manager import JobManager
from procrastinate.schema import SchemaManager
from sqlalchemy import Connection, text

from voicegw.errors import StorageError

QUEUE = "voicegw"

_SCHEMA_LOCK = 0x766A6F62
_DEFERRING = JobManager(SyncPsycopgConnector())  # never opened: it is always given a connection
_HOLD = text("SELECT 1 FROM procrastinate_jobs WHERE id = :id AND worker_id IS NOT NULL FOR SHARE")
_DROP_WAITING = text("""
    DELETE FROM procrastinate_jobs
    WHERE id IN (SELECT id FROM procrastinate_jobs WHERE lock = :lane AND status = 'todo' FOR UPDATE SKIP LOCKED)
""")
_DROP = text("DELETE FROM procrastinate_jobs WHERE id = :id")
_DROP_ABANDONED = text("""
    DELETE FROM procrastinate_jobs
    WHERE status = 'doing' AND (worker_id IS NULL OR (worker_id = :member AND id != ALL(CAST(:running AS bigint[]))))
""")
_LANES_WITH_NO_JOB = text("""
    SELECT lane FROM inbox
    WHERE state = 'waiting' AND NOT EXISTS (SELECT FROM procrastinate_jobs WHERE lock = lane)
    GROUP BY lane ORDER BY min(id)
""")


def apply_schema(connection: Connection) -> None:
    """Creates or migrates Procrastinate's tables. It keeps no version itself, so a table's comment does."""
    connection.execute(text("SELECT pg_advisory_xact_lock(:key)"), {"key": _SCHEMA_LOCK})
    migrations = sorted(Path(SchemaManager.get_migrations_path()).glob("*.sql"))
    if applied := connection.scalar(text("SELECT obj_description(to_regclass('procrastinate_jobs'), 'pg_class')")):
        scripts = [path.read_text() for path in migrations if path.name > applied]
    else:
        scripts = [SchemaManager.get_schema()]
    if scripts:
        for script in (*scripts, f"COMMENT ON TABLE procrastinate_jobs IS '{migrations[-1].name}'"):
            connection.exec_driver_sql(script, execution_options={"no_parameters": True})


def defer(connection: Connection, lanes: list[str]) -> None:
    jobs = [Job(queue=QUEUE, task_name="drain", lock=lane, queueing_lock=None) for lane in lanes]
    try:
        _DEFERRING.batch_defer_jobs(jobs, connection=connection.connection.driver_connection)
    except ConnectorException as error:
        raise StorageError("the database failed while queueing a turn") from error


def hold(connection: Connection, job: Job) -> bool:
    """Whether the lane is still this job's, which it then is until the transaction ends.

    The lane's waiting jobs are dropped, since the claim that follows sees their turns.
    """
    if not connection.scalar(_HOLD, {"id": job.id}):
        return False
    connection.execute(_DROP_WAITING, {"lane": job.lock})
    return True


def finish(connection: Connection, job: Job, *, hand_over: bool) -> None:
    connection.execute(_DROP, {"id": job.id})
    if hand_over:
        defer(connection, [str(job.lock)])


def replace_lost(connection: Connection, member_id: int, running_ids: list[int | None]) -> None:
    """Makes a job for each waiting lane that nobody has: a dead process's, one fetched unawares, or a moved one."""
    connection.execute(_DROP_ABANDONED, {"member": member_id, "running": running_ids})
    if lanes := list(connection.scalars(_LANES_WITH_NO_JOB)):
        defer(connection, lanes)
