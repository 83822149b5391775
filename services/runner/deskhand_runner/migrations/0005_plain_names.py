"""Columns get the names that the code has for them."""

from alembic import op

revision = "0005"
down_revision = "0004"

RENAMED = [
    ("runner_runs", "takings", "fencing_token"),
    ("runner_runs", "stretch", "segment"),
    ("runner_runs", "is_settled", "is_reconciled"),
    ("runner_digital_humans", "sealed_grants", "sealed_permissions"),
    ("runner_parcels", "parcel", "event"),
    ("runner_deeds", "deed", "event"),
    ("runner_remote_seats", "deeds", "event_count"),
    ("runner_deleted_parts", "seat", "participant"),
]


def upgrade() -> None:
    op.drop_index("ix_runner_runs_is_settled", "runner_runs")
    for table, old, new in RENAMED:
        op.alter_column(table, old, new_column_name=new)
    op.create_index("ix_runner_runs_is_reconciled", "runner_runs", ["is_reconciled"])
