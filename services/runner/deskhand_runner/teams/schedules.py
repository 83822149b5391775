"""Keeps the scheduler told of the teams."""

from sqlmodel import Session, col, or_, select

from deskhand_runner.db.tables import CheckRow, TeamRow, TeamRunRow, TriggerRow
from deskhand_runner.digital_humans import schedule_outbox


def sync_schedules(session: Session, team: TeamRow) -> None:
    schedule_outbox.put(session, team, [team.schedule] if team.scheduled else [])


def sync_all_schedules(session: Session) -> None:
    """At each start, in case the scheduler has lost its data."""
    is_started = or_(col(TeamRow.scheduled).is_(True), col(TeamRow.id).in_(select(TriggerRow.target_id)))
    scheduled = select(TeamRow).where(is_started).order_by(col(TeamRow.id))
    for team in session.exec(scheduled.with_for_update()).all():
        sync_schedules(session, team)
    hosted = select(CheckRow).filter_by(is_active=True).join(TeamRunRow).join(TeamRow).filter_by(is_joined=False)
    for row in session.exec(hosted.order_by(col(CheckRow.id)).with_for_update(of=CheckRow)).all():
        schedule_outbox.put(session, row, [row.check.schedule])
