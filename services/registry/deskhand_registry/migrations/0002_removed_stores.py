"""The stores that were removed."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "registry_removed_stores",
        sa.Column("url", sa.String(), primary_key=True),
        sa.Column("id", sa.String(), nullable=False),
    )
