"""What the runner's data needs once it has been restored from a backup."""

from datetime import datetime

from sqlmodel import Session, col, select

from deskhand_contracts.events import Ended
from deskhand_contracts.runs import UNFINISHED, Status
from deskhand_contracts.writes import Mode
from deskhand_runner.db.queries import SOLO
from deskhand_runner.db.tables import DigitalHumanRow, RunRow, TeamRunRow
from deskhand_runner.platform.notifications import messages
from deskhand_runner.runs.ending import report_to_the_owner
from deskhand_runner.runs.record import Recorder
from deskhand_runner.teams.record import TeamRecorder
from deskhand_runner.teams.stopping import end_here
from deskhand_sentences.catalogue import Say

RESTORED = Say.ENDED_BY_A_RESTORE()


def stop_runs(session: Session, now: datetime) -> int:
    """They would do again whatever they did after the backup. A question may have been answered since, too."""
    teams = session.exec(select(TeamRunRow.id).where(col(TeamRunRow.status).in_(UNFINISHED))).all()
    for id in teams:
        end_here(TeamRecorder.of(session, id, now), RESTORED)
    unfinished = select(RunRow, DigitalHumanRow).join(DigitalHumanRow).where(col(RunRow.status).in_(UNFINISHED))
    others = session.exec(unfinished).all()
    for run, digital_human in others:
        Recorder(session, digital_human, run, now).record("runtime", Ended(status=Status.STOPPED, reason=RESTORED))
        if run.kind == SOLO and not digital_human.conversation_id:
            report_to_the_owner(session, digital_human, run, now)
    return len(teams) + len(others)


def ask_first(session: Session, now: datetime, made_at: datetime) -> list[str]:
    """Puts those that act into `ask`, since they would repeat what they wrote after the backup. Returns their names."""
    reason = Say.ASKS_SINCE_A_RESTORE(time=f"{made_at:%Y-%m-%d %H:%M %Z}")
    acting = session.exec(select(DigitalHumanRow).filter_by(mode=Mode.ACT).order_by(col(DigitalHumanRow.id))).all()
    for row in acting:
        row.mode, row.mode_reason = Mode.ASK, reason
        if row.is_listed:
            messages.alert(session, now, row, Say.TITLE_RESTORED, reason)
    return [row.name for row in acting if row.is_listed]
