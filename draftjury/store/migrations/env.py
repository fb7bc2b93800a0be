"""Alembic runs inside the caller's transaction, so a migration is whole or absent."""

from alembic import context

context.configure(connection=context.config.attributes["connection"])
context.run_migrations()
