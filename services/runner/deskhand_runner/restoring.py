"""What the runner's data needs once it has been restored from a backup."""

from datetime import datetime

from sqlmodel import Session, col, select

from deskhand_contracts.events import Ended
from deskhand_contracts.runs import BUSY, Status
from deskhand_runner.runs.recorders import recorder_of
from deskhand_runner.tables import RunRow, TeamRunRow
from deskhand_runner.teams.record import TeamRecorder
from deskhand_runner.teams.stopping import end_here

RESTORED = "It was going when the backup was made. It may have done more since, so it was not resumed."


def stop_runs(session: Session, now: datetime) -> int:
    """They would do again whatever they did after the backup. One that waits for an answer stays."""
    teams = session.exec(select(TeamRunRow.id).filter_by(status=Status.RUNNING)).all()
    for id in teams:
        end_here(TeamRecorder.of(session, id, now), RESTORED)
    others = session.exec(select(RunRow.id).where(col(RunRow.status).in_(BUSY))).all()
    for id in others:
        recorder_of(session, id, now).record("runtime", Ended(status=Status.STOPPED, reason=RESTORED))
    return len(teams) + len(others)
