"""The archive, the items that wait for the owner's decision, and what the console's charts count."""

import json
from datetime import UTC, datetime

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    for table, column in (
        ("digital_humans", sa.Column("archived_at", sa.DateTime(timezone=True))),
        ("digital_humans", sa.Column("is_edited", sa.Boolean(), nullable=False, server_default=sa.false())),
        ("digital_humans", sa.Column("language", sa.String())),
        ("teams", sa.Column("archived_at", sa.DateTime(timezone=True))),
        ("teams", sa.Column("id_at_the_host", sa.String())),
        ("writes", sa.Column("done_at", sa.DateTime(timezone=True))),
    ):
        op.add_column(f"runner_{table}", column)
    op.create_index("ix_runner_digital_humans_name", "runner_digital_humans", ["name"])
    op.create_index("ix_runner_digital_humans_archived_at", "runner_digital_humans", ["archived_at"])
    op.create_index("ix_runner_writes_done", "runner_writes", ["digital_human_id", "done_at"])
    op.create_table(
        "runner_undecided",
        sa.Column(
            "digital_human_id",
            sa.String(),
            sa.ForeignKey("runner_digital_humans.id", ondelete="CASCADE"),
            primary_key=True,
        ),
        sa.Column("id", sa.String(), primary_key=True),
        sa.Column("item", sa.Text(), nullable=False),
        sa.Column("place", sa.Integer(), nullable=False),
        sa.Column("choice", sa.String(), index=True),
    )
    _date_the_writes()
    # A package that replaced another at the same version was most likely edited.
    for id, spec, earlier in (
        op.get_bind().execute(sa.text("SELECT id, spec, earlier FROM runner_digital_humans")).all()
    ):
        if earlier and json.loads(earlier)["version"] == json.loads(spec).get("version"):
            edited = sa.text("UPDATE runner_digital_humans SET is_edited = :yes WHERE id = :id")
            op.get_bind().execute(edited, {"id": id, "yes": True})


def _date_the_writes() -> None:
    is_background, done_at = sa.column("is_background", sa.Boolean()), sa.column("done_at", sa.DateTime(timezone=True))
    writes = sa.table("runner_writes", sa.column("id"), sa.column("write"), is_background, done_at)
    work = op.get_bind().execute(sa.select(writes.c.id, writes.c.write).where(~writes.c.is_background))
    done = [
        {"which": id, "done_at": datetime.fromisoformat(write["at"]).astimezone(UTC)}
        for id, text in work
        if (write := json.loads(text))["state"] in ("sent", "verified")
    ]
    if done:
        op.get_bind().execute(sa.update(writes).where(writes.c.id == sa.bindparam("which")), done)
