from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from voicegw.errors import StorageError
from voicegw.storage.database import Database
from voicegw.storage.schema import every_table


def test_the_migrations_build_exactly_the_declared_tables(database):
    with database.reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), every_table()) == []


def test_the_sqlite_file_is_private(make_config):
    with closing(Database(make_config(database_url=None))) as database:
        assert database.path.stat().st_mode & 0o077 == 0


def test_data_from_a_newer_release_is_left_alone(database, make_config):
    with database.writing() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(StorageError, match="newer"):
        Database(make_config())
