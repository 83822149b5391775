"""A row keeps the codes of its sentences."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    for table in ("targets", "sources", "deliveries"):
        op.add_column(f"scheduler_{table}", sa.Column("codes", sa.Text(), nullable=True))
