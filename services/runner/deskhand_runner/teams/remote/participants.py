"""The parts that members on other computers have in a run."""

from collections.abc import Sequence

from sqlmodel import Session, col, select

from deskhand_runner.db.tables import MemberRow, RemoteParticipantRow
from deskhand_runner.teams import mail


def participant_of(session: Session, run_id: str, member: MemberRow) -> RemoteParticipantRow:
    if (participant := session.get(RemoteParticipantRow, (run_id, member.id))) is None:
        session.add(participant := RemoteParticipantRow(run_id=run_id, member_id=member.id, member=member.name))
    return participant


def all_in(session: Session, run_id: str) -> Sequence[RemoteParticipantRow]:
    rows = select(RemoteParticipantRow).filter_by(run_id=run_id)
    return session.exec(rows.order_by(col(RemoteParticipantRow.member_id))).all()


def is_awaited(session: Session, participant: RemoteParticipantRow) -> bool:
    """Mail that is on its way counts, however long its computer is away."""
    if participant.state == "idle":
        return session.exec(mail.unread(participant.run_id, participant.member_id).limit(1)).first() is not None
    return participant.state != "left"
