"""What the owner has answered about sites that nobody named."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("runner_digital_humans", sa.Column("site_answers", sa.Text(), nullable=False, server_default="{}"))
