"""Which processes are alive. Each has a row among Procrastinate's workers, and holds an advisory lock on its id."""

from procrastinate.manager import JobManager
from sqlalchemy import Connection, text

from voicegw.storage.postgres import APPLICATION
from voicegw.turn.cluster.link import Link, ask, rest

RECONNECT_S = 2  # how long a process that lost its link has to come back and keep its lanes

_MEMBER_LOCKS = 0x766D656D
_STUCK_S = 5
_HEARTBEAT = """
    UPDATE procrastinate_workers SET last_heartbeat = now() WHERE id = %s
    RETURNING (SELECT count(*) FROM procrastinate_workers)
"""
# A process that froze inside a transaction would block the others for ever. The server's own
# idle_in_transaction_session_timeout misses one that froze in the middle of a batch of statements.
_END_STUCK_WRITES = """
    SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE datname = current_database() AND usename = current_user AND application_name = %s
      AND wait_event = 'ClientRead' AND state_change < now() - make_interval(secs => %s)
      AND pid IN (SELECT unnest(pg_blocking_pids(pid)) FROM pg_stat_activity WHERE wait_event_type = 'Lock')
"""
_DROP_DEAD = text("""
    DELETE FROM procrastinate_workers
    WHERE last_heartbeat < now() - make_interval(secs => :reconnect_s)
      AND pg_try_advisory_xact_lock(:locks, CAST(id AS integer))
""")


class Member:
    """This process."""

    def __init__(self) -> None:
        self.id = 0  # until it has joined
        self.processes = 1

    async def join(self, link: Link, manager: JobManager) -> None:
        """Keeps its id, and so its lanes, unless the others have given up on it."""
        while True:
            self.id = self.id or await manager.register_worker()
            await ask(link, "SELECT pg_advisory_lock(%s, CAST(%s AS integer))", _MEMBER_LOCKS, self.id)
            if await self._beat(link):
                return
            self.id = 0

    async def stay(self, link: Link) -> None:
        while True:
            await rest(link)
            if not await self._beat(link):
                raise TimeoutError("this process was removed from the workers")
            await ask(link, _END_STUCK_WRITES, APPLICATION, _STUCK_S)

    def leave(self, connection: Connection) -> None:
        connection.execute(text("DELETE FROM procrastinate_workers WHERE id = :id"), {"id": self.id})

    async def _beat(self, link: Link) -> bool:
        processes = await ask(link, _HEARTBEAT, self.id)
        self.processes = processes or self.processes
        return processes is not None


def drop_dead(connection: Connection) -> int:
    """Their jobs are left with no worker. Returns how many there were."""
    return connection.execute(_DROP_DEAD, {"reconnect_s": RECONNECT_S, "locks": _MEMBER_LOCKS}).rowcount
