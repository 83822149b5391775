"""Periodic checks. Each is a target of the scheduler's, for as long as its run lasts."""

from collections.abc import Iterable, Sequence

from sqlmodel import Session, col, delete, select

from deskhand_contracts.boards import Check
from deskhand_runner.db.tables import CheckRow, MemberRow, MessageRow
from deskhand_runner.digital_humans import schedule_outbox

MOST_A_RUN = 50


def add(session: Session, team_run_id: str, check: Check, chain: int, through: Iterable[str]) -> None:
    session.add(row := CheckRow(id=check.id, run_id=team_run_id, check=check, chain=chain, through=[*through]))
    schedule_outbox.put(session, row, [check.schedule])


def active(session: Session, team_run_id: str) -> Sequence[CheckRow]:
    rows = select(CheckRow).where(CheckRow.run_id == team_run_id, col(CheckRow.is_active).is_(True))
    return session.exec(rows.order_by(col(CheckRow.id))).all()


def stop(session: Session, row: CheckRow) -> None:
    """A tick that has not been read yet goes with it, unless it is on its way to another computer."""
    row.is_active = False
    schedule_outbox.put(session, row, [])
    if not ((member := session.get(MemberRow, row.check.member.id)) and member.peer_id):
        session.exec(delete(MessageRow).filter_by(**_unread_tick(row)))


def has_unread_tick(session: Session, row: CheckRow) -> bool:
    return session.exec(select(MessageRow.id).filter_by(**_unread_tick(row))).first() is not None


def was_stopped_by_the_owner(session: Session, team_run_id: str, setter_id: str, member_id: str) -> bool:
    """Whatever its words, since a model would only put them another way."""
    stopped = select(col(CheckRow.check)).where(CheckRow.run_id == team_run_id, col(CheckRow.is_forbidden).is_(True))
    return any((it.setter.id, it.member.id) == (setter_id, member_id) for it in session.exec(stopped))


def _unread_tick(row: CheckRow) -> dict[str, str | None]:
    return {"run_id": row.run_id, "recipient_id": row.check.member.id, "delivered_at": None, "check_id": row.id}
