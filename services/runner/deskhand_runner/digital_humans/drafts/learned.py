"""Keeps what a draft needs beside the ledger."""

from sqlmodel import Session

from deskhand_dhp.policy import Verify
from deskhand_runner.db.rows import get
from deskhand_runner.db.tables import DigitalHumanRow
from deskhand_runner.db.tables.digital_humans import TRIES_FOR_A_PROOF
from deskhand_runner.digital_humans import effective
from deskhand_service.ids import new_id


def note_proof(session: Session, id: str, action: str, proof: Verify | None) -> None:
    row = get(session, DigitalHumanRow, id, lock=True)
    if proof:
        _change(row, proofs=row.learned.proofs | {action: proof})
    else:
        _change(row, failed_tries=row.learned.failed_tries | {action: row.learned.failed_tries.get(action, 0) + 1})


def give_up_on_a_proof(session: Session, id: str, action: str) -> None:
    row = get(session, DigitalHumanRow, id, lock=True)
    _change(row, failed_tries=row.learned.failed_tries | {action: TRIES_FOR_A_PROOF})


def seek_proofs_anew(row: DigitalHumanRow) -> None:
    _change(row, failed_tries={})


def dismiss(session: Session, id: str) -> None:
    """What was drafted so far is offered no more. A proof that the owner did not take is not looked for again."""
    row = get(session, DigitalHumanRow, id, lock=True)
    checked = {action.name for action in effective.policy(row).actions or [] if action.verify}
    refused = dict.fromkeys(row.learned.proofs.keys() - checked, TRIES_FOR_A_PROOF)
    kept = {name: proof for name, proof in row.learned.proofs.items() if name in checked}
    _change(row, dismissed_until=new_id("w"), proofs=kept, failed_tries=row.learned.failed_tries | refused)


def _change(row: DigitalHumanRow, **fields: object) -> None:
    row.learned = row.learned.model_copy(update=fields)
