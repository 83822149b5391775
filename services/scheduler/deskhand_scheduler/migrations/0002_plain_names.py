"""A column gets the name that the code has for it."""

from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.alter_column("scheduler_sources", "trouble", new_column_name="unreported_error")
