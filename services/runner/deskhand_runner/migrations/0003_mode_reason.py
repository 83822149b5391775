"""Why a Digital Human is in a mode that its owner did not choose."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("runner_digital_humans", sa.Column("mode_reason", sa.Text(), nullable=True))
