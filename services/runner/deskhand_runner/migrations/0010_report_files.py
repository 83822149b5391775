"""The files that reports and notifications carry."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.add_column("runner_notifications", sa.Column("files", sa.Text(), nullable=False, server_default="[]"))
    op.create_table(
        "runner_report_files",
        sa.Column("run_id", sa.String(), sa.ForeignKey("runner_runs.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("name", sa.String(), primary_key=True),
        sa.Column("size", sa.Integer(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
    )
