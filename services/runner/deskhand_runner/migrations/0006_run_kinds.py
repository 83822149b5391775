"""Each run says of which kind it is, and is queued anew at the next start."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

JOINED = "SELECT run.id FROM runner_team_runs run JOIN runner_teams team ON team.id = run.team_id WHERE team.is_joined"
HELPERS = "SELECT id FROM runner_digital_humans WHERE conversation_id IS NOT NULL"
# Of two that fit, the later holds.
KINDS = {
    "member": "member IS NOT NULL",
    "guest": f"team_run_id IN ({JOINED})",
    "conversation": "conversation_id IS NOT NULL",
    "assistant": f"conversation_id IS NOT NULL AND digital_human_id IN ({HELPERS})",
}


def upgrade() -> None:
    op.add_column("runner_runs", sa.Column("kind", sa.String(), nullable=False, server_default="solo"))
    for kind, condition in KINDS.items():
        op.execute(f"UPDATE runner_runs SET kind = '{kind}' WHERE {condition}")
    schema = "dbos" if op.get_bind().dialect.name == "postgresql" else None
    if sa.inspect(op.get_bind()).has_table("workflow_status", schema):
        workflows = sa.table("workflow_status", sa.column("name"), schema=schema)
        op.execute(workflows.delete().where(workflows.c.name == "stretch"))
