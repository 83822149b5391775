"""Takes a run up for one segment, and loads what it works from."""

from typing import NamedTuple

from sqlmodel import Session, col, select

from deskhand_contracts.runs import BUSY, Status
from deskhand_contracts.writes import Mode
from deskhand_runner.agent.context import TeamContext
from deskhand_runner.conversations.history import ConversationContext, context_of_turn
from deskhand_runner.conversations.turns import ConversationRecorder
from deskhand_runner.db.aftermath import set_status
from deskhand_runner.db.tables import DigitalHumanRow, EventRow, RunRow, Setup, SetupRow
from deskhand_runner.digital_humans import effective
from deskhand_runner.digital_humans.memory.queries import recall
from deskhand_runner.platform.context import Runner
from deskhand_runner.runs.record import Recorder
from deskhand_runner.runs.recorders import recorder_of
from deskhand_runner.runs.transcript import Transcript
from deskhand_runner.teams.turns import TurnRecorder


class AcquiredRun(NamedTuple):
    digital_human: DigitalHumanRow
    run: RunRow
    setup: Setup
    transcript: Transcript
    place: TeamContext | None
    talk: ConversationContext | None
    was_reconciled: bool


def acquire(session: Session, runner: Runner, run_id: str, segment: int, transcript: Transcript) -> AcquiredRun | None:
    """`transcript` is as much of the run's as this process has at hand. None if the run has nothing to do."""
    recorder = recorder_of(session, run_id, runner.local_time())
    run, place, talk = recorder.run, None, None
    if run.status not in BUSY or run.segment != segment:
        return None
    if isinstance(recorder, TurnRecorder):
        if run.needs_mail and not recorder.begin_turn():
            return None
        team = recorder.team
        member, is_collaboration = team.roster.find(run.member_id or ""), team.run.conversation_id is not None
        place = TeamContext(team.run.id, team.roster, member, team.run.limits, is_collaboration)
    elif isinstance(recorder, ConversationRecorder):
        if run.needs_mail:
            recorder.begin_turn()
        talk = context_of_turn(session, run)
    was_reconciled, run.is_reconciled, run.reserved = run.is_reconciled, False, None
    run.fencing_token += 1
    set_status(session, run, Status.RUNNING)
    stored = session.get(SetupRow, run_id) or _set_up(runner, recorder)
    events = select(col(EventRow.event)).where(EventRow.run_id == run_id).order_by(col(EventRow.id))
    transcript.extend(session.exec(events.offset(transcript.length)))
    return AcquiredRun(recorder.digital_human, run, stored.setup, transcript, place, talk, was_reconciled)


def _set_up(runner: Runner, recorder: Recorder) -> SetupRow:
    run, digital_human = recorder.run, recorder.digital_human
    policy = effective.policy(digital_human)
    run.mode, run.has_actions = digital_human.mode, bool(policy.actions)
    has_routine = effective.decider(digital_human) == "routine"
    setup = Setup(
        digest=digital_human.digest,
        # A routine cannot read mail.
        routine=policy.routine if has_routine and not (run.member or run.conversation_id) else None,
        mode=Mode(digital_human.mode),
        config=effective.shown_config(digital_human, runner.vault),
        memory=recall(recorder.session, digital_human.id),
        now=recorder.now.replace(microsecond=0),
    )
    recorder.session.add(stored := SetupRow(run_id=run.id, setup=setup))
    return stored
