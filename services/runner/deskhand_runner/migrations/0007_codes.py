"""A row keeps the codes of its sentences."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    for table in (
        "runs",
        "team_runs",
        "messages",
        "hosts",
        "conversation_messages",
        "notifications",
        "audit",
        "digital_humans",
    ):
        op.add_column(f"runner_{table}", sa.Column("codes", sa.Text(), nullable=True))
