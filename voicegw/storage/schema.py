"""Brings a database up to this release's schema."""

import importlib
import pkgutil
from pathlib import Path

from sqlalchemy import Connection, MetaData, inspect, text

from voicegw.errors import StorageError
from voicegw.storage import tables
from voicegw.storage.tables.base import metadata

_MIGRATIONS = Path(__file__).with_name("migrations")
_MIGRATION_LOCK = 0x766F6963  # PostgreSQL's advisory lock, so that machines starting together migrate once


def every_table() -> MetaData:
    for module in pkgutil.iter_modules(tables.__path__):
        importlib.import_module(f"{tables.__name__}.{module.name}")
    return metadata


def is_current(connection: Connection) -> bool:
    """Reads revisions from file names, because importing Alembic would slow every start."""
    if not inspect(connection).has_table("alembic_version"):
        return False
    stored = connection.scalar(text("SELECT version_num FROM alembic_version"))
    known = sorted(path.name.partition("_")[0] for path in (_MIGRATIONS / "versions").glob("[0-9]*.py"))
    if stored not in known:
        raise StorageError("the database was written by a newer voicegw", fix="Upgrade voicegw, or restore a backup.")
    return bool(stored == known[-1])


def migrate(connection: Connection) -> None:
    from alembic import command
    from alembic.config import Config

    if connection.dialect.name == "postgresql":
        connection.execute(text("SELECT pg_advisory_xact_lock(:key)"), {"key": _MIGRATION_LOCK})
    settings = Config(attributes={"connection": connection})
    settings.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
    command.upgrade(settings, "head")
