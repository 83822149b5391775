"""Keeps a page's steps while its run waits for a yes."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "browser_saved_steps",
        sa.Column("session", sa.String(), nullable=False),
        sa.Column("sealed_history", sa.String(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("session"),
    )
    op.create_index("ix_browser_saved_steps_at", "browser_saved_steps", ["at"])
