"""Deleting a Digital Human deletes its runs, but must not change what its teams' runs say was done."""

from sqlmodel import Session, col, select

from deskhand_contracts.boards import Seat, Who
from deskhand_runner.db.tables import DeletedPartRow, RunRow, TeamRunRow
from deskhand_runner.ledger import queries as ledger
from deskhand_runner.runs.view import account_of


def keep(session: Session, digital_human_id: str) -> None:
    parts = select(RunRow, TeamRunRow).join(TeamRunRow).where(col(RunRow.digital_human_id) == digital_human_id)
    for part, run in session.exec(parts).all():
        writes = ledger.writes_of(session, part.id)
        participant = Seat(
            member=Who(id=part.member_id or "", name=part.member or ""),
            digital_human_id=digital_human_id,
            is_lead=part.member_id == run.lead_id,
            run_id=None,
            state="left",
            doing="",
            unread=0,
            usage=part.usage,
        )
        session.add(
            DeletedPartRow(
                id=part.id, run_id=run.id, participant=participant, writes=writes, account=account_of(part, writes)
            )
        )
