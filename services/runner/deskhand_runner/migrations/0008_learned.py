"""What has been learned for a Digital Human's draft."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column("runner_digital_humans", sa.Column("learned", sa.Text(), nullable=False, server_default="{}"))
