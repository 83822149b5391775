"""Reads and locks teams."""

from collections.abc import Sequence

from sqlalchemy import bindparam
from sqlmodel import Session, col, select

from deskhand_contracts.runs import UNFINISHED, Status
from deskhand_runner.db.rows import get
from deskhand_runner.db.tables import DigitalHumanRow, MemberRow, OutputRow, RunRow, TaskRow, TeamRow, TeamRunRow
from deskhand_runner.teams.roster import Roster

_MEMBERS = select(MemberRow).where(col(MemberRow.team_id) == bindparam("team_id")).order_by(col(MemberRow.id))


def roster_of(session: Session, team_id: str, *, lock: bool = False) -> Roster:
    """Whoever changes a team or its runs locks the team first, and then all its Digital Humans, in one order."""
    team = get(session, TeamRow, team_id, lock=lock)
    members = session.exec(_MEMBERS, params={"team_id": team_id}).all()
    roster = Roster(team, sorted(members, key=lambda member: member.id != team.lead_id))
    if lock and session.get_bind().dialect.name != "sqlite":  # There, a writer has the whole file.
        ids = select(DigitalHumanRow.id).where(col(DigitalHumanRow.id).in_([id for _, id in roster.here]))
        session.exec(ids.order_by(col(DigitalHumanRow.id)).with_for_update())
    return roster


def unfinished_team_run(session: Session, team_id: str) -> TeamRunRow | None:
    runs = select(TeamRunRow).where(TeamRunRow.team_id == team_id, col(TeamRunRow.status).in_(UNFINISHED))
    return session.exec(runs).first()


def parts_of(session: Session, team_run_id: str) -> Sequence[RunRow]:
    return session.exec(select(RunRow).where(RunRow.team_run_id == team_run_id).order_by(col(RunRow.id))).all()


def tasks_of(session: Session, team_run_id: str) -> Sequence[TaskRow]:
    return session.exec(select(TaskRow).where(TaskRow.run_id == team_run_id).order_by(col(TaskRow.id))).all()


def outputs_of(session: Session, team_run_id: str) -> list[OutputRow]:
    """Those for teammates, the oldest first."""
    rows = select(OutputRow).where(OutputRow.run_id == team_run_id).order_by(col(OutputRow.id))
    return [row for row in session.exec(rows) if row.output.kind != "report"]


def is_idle(session: Session, team_run_id: str) -> bool:
    """Whether members have worked, and all now wait for mail."""
    parts = parts_of(session, team_run_id)
    return bool(parts) and all(part.ended_at or (part.status == Status.WAITING and part.needs_mail) for part in parts)


def latest_collaboration(session: Session, conversation_id: str) -> TeamRunRow | None:
    runs = select(TeamRunRow).where(TeamRunRow.conversation_id == conversation_id)
    return session.exec(runs.order_by(col(TeamRunRow.id).desc()).limit(1)).first()
