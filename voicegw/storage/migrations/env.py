"""Alembic's entry point. `voicegw.storage.schema` supplies an open connection."""

from alembic import context

context.configure(connection=context.config.attributes["connection"])
context.run_migrations()
