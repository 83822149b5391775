"""The judgements that lessons keep, and what it takes to skip a run with nothing new."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.add_column(
        "runner_digital_humans",
        sa.Column("only_when_changed", sa.Boolean(), nullable=False, server_default=sa.false()),
    )
    op.add_column("runner_runs", sa.Column("inputs", sa.String(), nullable=True))
    op.create_table(
        "runner_judgements",
        sa.Column(
            "digital_human_id",
            sa.String(),
            sa.ForeignKey("runner_digital_humans.id", ondelete="CASCADE"),
            primary_key=True,
        ),
        sa.Column("key", sa.String(), primary_key=True),
        sa.Column("fingerprint", sa.String(), nullable=False),
        sa.Column("answer", sa.Text(), nullable=False),
        sa.Column("used_at", sa.DateTime(timezone=True), nullable=False, index=True),
    )
