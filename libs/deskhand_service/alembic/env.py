"""Alembic's entry point, for every service. `Database.migrate` supplies the connection."""

from alembic import context

context.configure(**context.config.attributes, render_as_batch=True, transactional_ddl=True)
context.run_migrations()
