"""Keeps proposals, and lets the owner and the proposer know of each other's steps."""

from datetime import datetime

from sqlmodel import Session, select

from deskhand_contracts.notifications import Audience
from deskhand_contracts.proposals import Proposal, ProposalStatus, what_it_changes
from deskhand_runner.conversations import inbox
from deskhand_runner.db.queries import count_of
from deskhand_runner.db.rows import get
from deskhand_runner.db.tables import ProposalRow
from deskhand_runner.platform.notifications.outbox import Note, notify
from deskhand_sentences.catalogue import Say
from deskhand_sentences.coded import joined
from deskhand_service.errors import Conflict

MOST_OPEN = 50

_NOTES = {"confirmed": Say.PROPOSAL_CONFIRMED, "declined": Say.PROPOSAL_DECLINED}


def add(session: Session, row: ProposalRow, *, notifies: bool = True) -> str:
    """One that is open already is not made again."""
    others = select(ProposalRow).filter_by(status="open", proposer=row.proposer, conversation_id=row.conversation_id)
    for other in session.exec(others.filter_by(action=row.action, target_id=row.target_id)):
        if other.plan == row.plan and (other.effect == row.effect or row.effect.lesson):
            return other.id
    if count_of(session, others) >= MOST_OPEN:
        raise Conflict(f"{MOST_OPEN} of its proposals wait for the owner already.")
    for other in session.exec(others.filter_by(target_id=row.target_id)) if row.effect.lesson else []:
        other.status = "declined"  # A later lesson takes its place.
    session.add(row)
    if notifies and not row.conversation_id:  # There, the owner is looking.
        title, text = Say.TITLE_PROPOSAL(name=row.proposer), Say.PROPOSAL_IS_ABOUT(subject=row.effect.subject)
        notify(session, row.created_at, Note("question", row.id, title, text, f"/proposals/{row.id}"), Audience())
    return row.id


def get_open(session: Session, id: str, *, lock: bool = False) -> ProposalRow:
    if (row := get(session, ProposalRow, id, lock=lock)).status != "open":
        raise Conflict(f"This proposal is {row.status} already.")
    return row


def close(session: Session, now: datetime, id: str, status: ProposalStatus, made_id: str | None = None) -> ProposalRow:
    row = get_open(session, id, lock=True)
    row.status, row.target_id = status, made_id or row.target_id
    if row.conversation_id:
        said = _NOTES[status](subject=row.effect.subject)
        inbox.note(session, now, row.conversation_id, joined(said, what_it_changes(view(row)), by=": "))
    return row


def view(row: ProposalRow) -> Proposal:
    return Proposal.model_validate(row, from_attributes=True)
