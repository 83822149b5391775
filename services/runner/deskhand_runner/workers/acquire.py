"""Gives a run to one worker for one segment, and loads what it works from."""

from pathlib import Path
from typing import NamedTuple

from sqlmodel import Session, col, select

from deskhand_contracts.runs import BUSY, Status
from deskhand_contracts.writes import Mode
from deskhand_runner.db.tables import DigitalHumanRow, EventRow, RunRow, Setup, SetupRow
from deskhand_runner.digital_humans import effective
from deskhand_runner.digital_humans.memory.queries import recall
from deskhand_runner.platform.context import Context
from deskhand_runner.platform.workspaces.files import Staging, WorkspaceFiles, staging_root
from deskhand_runner.platform.workspaces.queries import folder_of
from deskhand_runner.runs.context import RunKind
from deskhand_runner.runs.inputs import note_inputs
from deskhand_runner.runs.record import Recorder, set_status
from deskhand_runner.runs.service import Runs
from deskhand_runner.runs.transcript import Transcript
from deskhand_service.settings import Settings


class AcquiredRun(NamedTuple):
    digital_human: DigitalHumanRow
    run: RunRow
    kind: RunKind
    setup: Setup
    transcript: Transcript
    was_reconciled: bool


def acquire(session: Session, runs: Runs, run_id: str, segment: int, transcript: Transcript) -> AcquiredRun | None:
    """`transcript` is as much of the run's as this process has cached. None if the run has nothing to do."""
    recorder = runs.lock(session, run_id)
    run, kind = recorder.run, recorder.kind
    if run.status not in BUSY or run.segment != segment or not (kind and kind.begin()):
        return None
    was_reconciled, run.is_reconciled, run.reserved = run.is_reconciled, False, None
    run.fencing_token += 1
    set_status(session, run, Status.RUNNING)
    stored = session.get(SetupRow, run_id) or _set_up(runs.context, recorder, kind)
    events = select(col(EventRow.event)).where(EventRow.run_id == run_id).order_by(col(EventRow.id))
    transcript.extend(session.exec(events.offset(transcript.length)))
    return AcquiredRun(recorder.digital_human, run, kind, stored.setup, transcript, was_reconciled)


def _set_up(context: Context, recorder: Recorder, kind: RunKind) -> SetupRow:
    run, digital_human = recorder.run, recorder.digital_human
    policy = effective.policy(digital_human)
    run.mode, run.has_actions = digital_human.mode, bool(policy.actions)
    has_routine = effective.decider(digital_human) == "routine"
    setup = Setup(
        digest=digital_human.digest,
        routine=policy.routine if has_routine and kind.may_use_a_routine else None,
        mode=Mode(digital_human.mode),
        config=effective.shown_config(digital_human, context.vault),
        memory=recall(recorder.session, digital_human.id),
        now=context.local_time().replace(microsecond=0),
        language=digital_human.language,
    )
    note_inputs(digital_human, run, setup.config)
    recorder.session.add(stored := SetupRow(run_id=run.id, setup=setup))
    return stored


def files_of(settings: Settings, acquired: AcquiredRun) -> WorkspaceFiles:
    digital_human, run, kind, setup, *_ = acquired
    # Whoever steers a conversation, or writes a brief, must not get to change what an installed Digital Human runs.
    has_anothers_brief = run.trigger.started_by or run.trigger.type == "decision"
    is_steered = kind.is_attended or digital_human.conversation_id or has_anothers_brief
    own_skills = [] if is_steered else [it.folder for it in digital_human.skills.values()]
    staging = Staging(staging_root(settings) / run.id)
    staging.is_on = setup.mode == Mode.REHEARSE or staging.folder.exists()
    staging.teammates = [staging_root(settings) / id for id in kind.shares_files_with]
    workspace = folder_of(settings, digital_human.workspace_id)
    folders = [Path(it.path) for it in digital_human.folders]
    return WorkspaceFiles(workspace, digital_human.skills, folders, own_skills, staging if kind.stages_files else None)
