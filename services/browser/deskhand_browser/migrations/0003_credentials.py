"""What it takes to sign in again, and to warn before a login ends."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("browser_profiles", sa.Column("sign_ins", sa.Text(), nullable=False, server_default="{}"))
    op.add_column("browser_profiles", sa.Column("ends_at", sa.DateTime(timezone=True), nullable=True))
    op.add_column("browser_profiles", sa.Column("warn_at", sa.DateTime(timezone=True), nullable=True))
    op.add_column("browser_profiles", sa.Column("busy_until", sa.Float(), nullable=False, server_default="0"))
    op.create_index("ix_browser_profiles_warn_at", "browser_profiles", ["warn_at"])
    op.create_table(
        "browser_credentials",
        sa.Column("profile", sa.String(), primary_key=True),
        sa.Column("origin", sa.String(), primary_key=True),
        sa.Column("sealed", sa.String(), nullable=False),
        sa.Column("is_http_basic", sa.Boolean(), nullable=False),
        sa.Column("tries", sa.Integer(), nullable=False),
        sa.Column("is_refused", sa.Boolean(), nullable=False),
        sa.Column("code_used_until", sa.Float(), nullable=False),
    )
