"""Locks a run, with all that a change to it may touch."""

from datetime import datetime

from sqlalchemy import bindparam
from sqlmodel import Session, col, select

from deskhand_runner.conversations.turns import ConversationRecorder
from deskhand_runner.db.rows import get
from deskhand_runner.db.tables import DigitalHumanRow, RunRow, TeamRunRow
from deskhand_runner.runs.record import Recorder
from deskhand_runner.teams.queries import latest_collaboration, roster_of
from deskhand_runner.teams.record import TeamRecorder
from deskhand_runner.teams.remote.guest_turns import GuestTurnRecorder
from deskhand_runner.teams.turns import TurnRecorder
from deskhand_service.errors import NotFound

# Every step makes these queries, and building one takes longer than running it.
_IS_THE_RUN = col(RunRow.id) == bindparam("run_id")
_OWNERS = (
    select(RunRow.digital_human_id, TeamRunRow.team_id, RunRow.conversation_id).outerjoin(TeamRunRow).where(_IS_THE_RUN)
)
_ROWS = (
    select(RunRow, DigitalHumanRow, TeamRunRow)
    .select_from(RunRow)
    .join(DigitalHumanRow)
    .outerjoin(TeamRunRow)
    .where(_IS_THE_RUN)
    .with_for_update(of=[RunRow, DigitalHumanRow])
    .execution_options(populate_existing=True)
)


def recorder_of(session: Session, run_id: str, now: datetime) -> Recorder:
    digital_human_id, team_id, conversation_id = session.exec(_OWNERS, params={"run_id": run_id}).first() or [None] * 3
    latest = latest_collaboration(session, conversation_id) if conversation_id else None
    collaboration = TeamRecorder.of(session, latest.id, now) if latest and not latest.ending else None
    roster = roster_of(session, team_id, lock=True) if team_id else None
    if digital_human_id and not roster:
        get(session, DigitalHumanRow, digital_human_id, lock=True)
    if (rows := session.exec(_ROWS, params={"run_id": run_id}).first()) is None:
        raise NotFound(f"There is no run '{run_id}'.")
    run, digital_human, team_run = rows
    if conversation_id:
        return ConversationRecorder(session, digital_human, run, now, collaboration)
    if roster:
        kind = GuestTurnRecorder if roster.team.is_joined else TurnRecorder
        return kind(session, digital_human, run, now, TeamRecorder(session, roster, team_run, now))
    return Recorder(session, digital_human, run, now)
