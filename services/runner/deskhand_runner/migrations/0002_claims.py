"""Moves the ledger's claims to a table of their own, and gives each write a code for its reason."""

import hashlib
import json
from typing import Any

import sqlalchemy as sa
from alembic import op

from deskhand_contracts.requests import WebRequest

revision = "0002"
down_revision = "0001"

_REASONS_BY_SENTENCE = {
    "It was about to be sent.": "claimed",
    "It was begun, and its end was not seen.": "claimed",
    "The owner says that it went through.": "owner_says_arrived",
    "The owner says that it did not go through.": "owner_says_not_arrived",
}
_REASONS_BY_STATE = {
    "held": "kept_back",
    "refused": "nothing_sent",
    "sent": "answered",
    "verified": "read_back",
    "failed": "rejected",
    "unknown": "no_answer",
}


def upgrade() -> None:
    op.add_column("runner_runs", sa.Column("passed_as_reads", sa.Text(), nullable=False, server_default="[]"))
    op.drop_index("ix_runner_writes_blocking", "runner_writes")
    with op.batch_alter_table("runner_writes") as writes:
        writes.drop_column("claim")
    op.create_index("ix_runner_writes_blocking", "runner_writes", ["digital_human_id", "blocks", "is_action"])
    claims = op.create_table(
        "runner_claims",
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("write_id", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(["write_id"], ["runner_writes.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("key", "write_id"),
    )
    op.create_index("ix_runner_claims_write_id", "runner_claims", ["write_id"])

    connection = op.get_bind()
    for id, owner, text in connection.execute(sa.text("SELECT id, digital_human_id, write FROM runner_writes")).all():
        write = json.loads(text)
        write["reason"] = _reason_of(write)
        write["released"] = write["detail"].endswith("Released by the owner.")
        update = sa.text("UPDATE runner_writes SET write = :write WHERE id = :id")
        connection.execute(update, {"id": id, "write": json.dumps(write)})
        if keys := {hashlib.sha256(f"{owner} {key}".encode()).hexdigest() for key in _keys_of(write)}:
            connection.execute(claims.insert(), [{"key": key, "write_id": id} for key in keys])


def _reason_of(write: dict[str, Any]) -> str:
    left = [request for request in write["requests"] if request["fate"] in ("no_reply", "answered")]
    if write["detail"] in _REASONS_BY_SENTENCE:
        return _REASONS_BY_SENTENCE[write["detail"]]
    if write["allowed"]:
        return "needs_yes"
    if write["state"] == "failed" and all(request["status"] in (401, 403, 408, 419, 429) for request in left):
        return "turned_away" if left else "not_sent"
    return _REASONS_BY_STATE[write["state"]]


def _keys_of(write: dict[str, Any]) -> list[str]:
    keys = []
    if write["blocks"] and write["item"] is not None:
        # An item was stored in lower case. The params still have it as it was spelled.
        spellings = {str(value).strip().casefold(): str(value).strip() for value in write["params"].values()}
        exact = " | ".join(spellings.get(part, part) for part in write["item"].split(" | "))
        keys += [f"item {write['script']} {exact}", f"alike {write['script']} {write['item']}"]
    is_harmless = write["reason"] in ("turned_away", "not_sent", "owner_says_not_arrived")
    if not (write["released"] or is_harmless):
        left = [it for it in write["requests"] if it["fate"] in ("no_reply", "answered") and not it["background"]]
        keys += [f"request {it['fingerprint']}" for it in left if it["method"] != "WEBSOCKET"]
        # A fingerprint now leaves out more, and sorts the query. The journal's copy gives it, unless that was cut.
        requests = [WebRequest(it["method"], it["url"], it["body"].encode(errors="replace")) for it in left]
        keys += [f"request {it.fingerprint}" for it in requests if it.url.startswith("http")]
    return keys
