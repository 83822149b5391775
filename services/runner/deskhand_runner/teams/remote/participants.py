"""The parts that members on other computers have in a run."""

from collections.abc import Sequence

from sqlmodel import Session, col, select

from deskhand_runner.db.tables import MemberRow, RemoteSeatRow
from deskhand_runner.teams import mail


def seat_of(session: Session, run_id: str, member: MemberRow) -> RemoteSeatRow:
    if (seat := session.get(RemoteSeatRow, (run_id, member.id))) is None:
        session.add(seat := RemoteSeatRow(run_id=run_id, member_id=member.id, member=member.name))
    return seat


def all_in(session: Session, run_id: str) -> Sequence[RemoteSeatRow]:
    return session.exec(select(RemoteSeatRow).filter_by(run_id=run_id).order_by(col(RemoteSeatRow.member_id))).all()


def is_awaited(session: Session, seat: RemoteSeatRow) -> bool:
    """Mail that is on its way counts, however long its computer is away."""
    if seat.state == "idle":
        return session.exec(mail.unread(seat.run_id, seat.member_id).limit(1)).first() is not None
    return seat.state != "left"
