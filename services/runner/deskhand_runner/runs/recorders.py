"""Locks a run, with all that a change to it may touch."""

from datetime import datetime

from sqlmodel import Session, select

from deskhand_runner.rows import get
from deskhand_runner.runs.record import Recorder
from deskhand_runner.tables import DigitalHumanRow, RunRow
from deskhand_runner.teams.turns import TurnRecorder
from deskhand_service.errors import NotFound


def recorder_of(session: Session, run_id: str, now: datetime) -> Recorder:
    owners = session.exec(select(RunRow.digital_human_id, RunRow.team_run_id).where(RunRow.id == run_id)).first()
    if owners is None:
        raise NotFound(f"There is no run '{run_id}'.")
    digital_human_id, team_run_id = owners
    if team_run_id:
        return TurnRecorder.in_team(session, run_id, team_run_id, now)
    locked = get(session, DigitalHumanRow, digital_human_id, lock=True)
    return Recorder(session, locked, get(session, RunRow, run_id, lock=True), now)
