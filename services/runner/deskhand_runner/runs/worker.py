"""Works on one run for one stretch: until it ends, has to wait, is stopped or runs out of time."""

import asyncio
import logging
from contextlib import AsyncExitStack, suppress
from datetime import timedelta
from itertools import chain

from sqlalchemy.exc import OperationalError
from sqlmodel import Session, col, select

from deskhand_contracts.client import ServiceError, Unreachable, current_run_id
from deskhand_contracts.events import Actor, Decided, Ended, Event, HandedOver
from deskhand_contracts.runs import BUSY, Status, Usage
from deskhand_contracts.writes import JournalEntry, Mode
from deskhand_runner.deciders.choice import ChosenDecider
from deskhand_runner.digital_humans import effective
from deskhand_runner.guards.chain import guarded_tools
from deskhand_runner.memory.store import recall
from deskhand_runner.runner import Runner
from deskhand_runner.runs import loop
from deskhand_runner.runs.job import Halt, Job
from deskhand_runner.runs.patience import patiently
from deskhand_runner.runs.record import Recorder
from deskhand_runner.runs.settling import close_session, take_in
from deskhand_runner.runs.transcript import Transcript
from deskhand_runner.spending.store import spend
from deskhand_runner.tables import DigitalHumanRow, EventRow, RunRow, Setup, SetupRow
from deskhand_runner.workspaces.files import WorkspaceFiles
from deskhand_service.background import first_of
from deskhand_service.errors import NotFound, Refusal

log = logging.getLogger(__name__)


class Superseded(Exception):
    """The run was stopped or deleted, or another worker has it."""


async def work_on(runner: Runner, run_id: str) -> None:
    current_run_id.set(run_id)
    with suppress(Superseded, NotFound):
        await Stretch(runner, *await runner.database.write(_take_up, runner, run_id)).work()


class Stretch:
    def __init__(
        self, runner: Runner, digital_human: DigitalHumanRow, run: RunRow, setup: Setup, events: list[Event]
    ) -> None:
        self._runner = runner
        self._digital_human = digital_human
        self._run = run
        self._setup = setup
        self._transcript = Transcript(events)
        self._saved_at = runner.clock.now()
        self._saving = asyncio.Lock()

    async def work(self) -> None:
        runner, run = self._runner, self._run
        log.info("Run %s", "resumed" if run.event_count > 1 else "started")
        minutes = self._digital_human.deadline_minutes or runner.settings.deadline_minutes
        deadline = self._saved_at + timedelta(minutes=minutes, seconds=-run.usage.seconds)
        working = asyncio.ensure_future(self._loop())
        try:
            stopped = runner.watch.until_not(run.id, [Status.RUNNING])
            await first_of(working, stopped, runner.clock.sleep_until(deadline))
        finally:
            # Before the run shows as over: by then its scripts have stopped and its login is saved.
            journal = await close_session(runner, run.id)
        overdue = _failure(f"The run reached its deadline of {minutes:g} min, and was stopped.")
        await self._save(overdue if working.cancelled() else working.result(), journal)
        runner.watch.changed(run.id)
        log.info("Run %s", self._run.status, extra={"usage": self._run.usage.model_dump()})

    async def _loop(self) -> list[Event]:
        try:
            async with AsyncExitStack() as stack:
                job = await self._job()
                return await loop.work(job, ChosenDecider(job, stack), await guarded_tools(job))
        except Halt as halt:
            return [halt.event]
        except (Superseded, NotFound, OperationalError):
            raise  # With the database down nothing can be recorded. The run is taken up again later.
        except (Refusal, ServiceError, Unreachable) as error:
            return _failure(str(error))
        except Exception as error:
            log.exception("A run failed unexpectedly")
            return _failure(f"Something went wrong in Deskhand ({type(error).__name__}). Its log has the details.")

    async def _job(self) -> Job:
        runner, digital_human = self._runner, self._digital_human
        return Job(
            runner=runner,
            run_id=self._run.id,
            trigger=self._run.trigger,
            setup=self._setup,
            package=await patiently(runner.clock, lambda: runner.packages.get(self._setup.digest)),
            digital_human=digital_human,
            secrets=effective.secrets(digital_human, runner.vault),
            files=WorkspaceFiles(runner.workspace_folder(digital_human.workspace_id), digital_human.skills),
            transcript=self._transcript,
            record=self._save,
        )

    async def _save(self, events: list[Event], journal: list[JournalEntry] | None = None) -> None:
        async def save() -> None:
            async with self._saving:
                await self._runner.database.write(self._record, events, journal)
                self._transcript.extend(events)

        # A transaction cannot be cancelled halfway, so whoever saves next waits for it.
        await asyncio.shield(save())

    def _record(self, session: Session, events: list[Event], journal: list[JournalEntry] | None) -> None:
        recorder = Recorder.of(session, self._run.id, self._runner.clock.now())
        run = recorder.run
        if run.status != Status.RUNNING or run.event_count != self._run.event_count:
            raise Superseded
        if journal is not None:
            take_in(recorder, journal, is_over=isinstance(events[-1], Ended))
        seconds = Usage(seconds=(recorder.now - self._saved_at).total_seconds())
        run.usage += seconds
        for event in events:
            recorder.record(_actor(event), event)
        if (spent := Transcript(events).usage) != Usage():
            decisions = (e for e in chain(events, reversed(self._transcript.events)) if isinstance(e, Decided))
            spend(session, run.digital_human_id, self._runner.today(), next(decisions).model or "", spent + seconds)
        session.flush()
        self._run, self._saved_at = run, recorder.now


def _take_up(session: Session, runner: Runner, run_id: str) -> tuple[DigitalHumanRow, RunRow, Setup, list[Event]]:
    recorder = Recorder.of(session, run_id, runner.clock.now())
    run, digital_human = recorder.run, recorder.digital_human
    if run.status not in BUSY:
        raise Superseded
    run.status, run.is_settled = Status.RUNNING, False
    if (stored := session.get(SetupRow, run_id)) is None:
        policy = effective.policy(digital_human)
        run.mode, run.has_actions = digital_human.mode, bool(policy.actions)
        setup = Setup(
            digest=digital_human.digest,
            routine=policy.routine if effective.decider(digital_human) == "routine" else None,
            mode=Mode(digital_human.mode),
            config=effective.shown_config(digital_human, runner.vault),
            memory=recall(session, digital_human.id),
            now=runner.local_time().replace(microsecond=0),
        )
        session.add(stored := SetupRow(run_id=run_id, setup=setup))
    events = session.exec(select(col(EventRow.event)).where(EventRow.run_id == run_id).order_by(col(EventRow.id)))
    return digital_human, run, stored.setup, list(events)


def _failure(reason: str) -> list[Event]:
    return [Ended(status=Status.FAILED, reason=reason)]


def _actor(event: Event) -> Actor:
    if isinstance(event, Decided):
        return event.decider
    return "routine" if isinstance(event, HandedOver) else "runtime"
