"""The queue that several processes share through PostgreSQL. Importing this needs the `postgres` extra."""

from voicegw.turn.cluster.queue import ClusterQueue

__all__ = ["ClusterQueue"]
