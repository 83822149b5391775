"""Works on one run for one segment: until it or its turn ends, it has to wait, is stopped or runs out of time."""

import asyncio
import logging
from collections.abc import Callable
from datetime import timedelta
from itertools import chain
from pathlib import Path

from sqlalchemy.exc import OperationalError
from sqlmodel import Session

from deskhand_contracts.client import ServiceError, Unreachable, current_run_id
from deskhand_contracts.events import Actor, Asked, Decided, Ended, Event, HandedOver
from deskhand_contracts.runs import UNFINISHED, Status, Usage
from deskhand_contracts.writes import JournalEntry
from deskhand_runner.agent import loop
from deskhand_runner.agent.context import Halt, RunContext
from deskhand_runner.agent.deciders.choice import ChosenDecider
from deskhand_runner.agent.guards.chain import guarded_tools
from deskhand_runner.agent.guards.rehearsal import staging_of
from deskhand_runner.agent.retry import retry_while_unreachable
from deskhand_runner.db.aftermath import aftermath
from deskhand_runner.db.tables import RunRow
from deskhand_runner.digital_humans import effective
from deskhand_runner.digital_humans.mcp_servers import check_allowed
from deskhand_runner.platform.context import Runner
from deskhand_runner.platform.spending.queries import spend
from deskhand_runner.platform.workspaces.files import WorkspaceFiles
from deskhand_runner.runs.reconcile import close_session, import_journal
from deskhand_runner.runs.record import Recorder
from deskhand_runner.runs.recorders import recorder_of
from deskhand_runner.runs.transcript import Transcript
from deskhand_runner.workers.acquire import AcquiredRun, acquire
from deskhand_runner.workers.failures import give_up, unexpected
from deskhand_service.background import first_of
from deskhand_service.errors import Conflict, Refusal

log = logging.getLogger(__name__)

HEAD_START_SECONDS = 0.05
# An end for a run that takes its process down each time, and so can record no failure.
MAX_INTERRUPTIONS = 50


class Superseded(Exception):
    """The run was stopped or deleted, or another worker has it."""


async def work_on(runner: Runner, run_id: str, segment: int) -> None:
    current_run_id.set(run_id)
    taken = None
    try:
        if taken := await runner.commit(
            acquire, runner, run_id, segment, runner.transcript_cache.pop(run_id, Transcript())
        ):
            await RunSegment(runner, taken).work()
    except Superseded:
        pass
    except OperationalError:
        raise  # With the database down nothing can be recorded. The run is taken up again later.
    except Exception as error:
        await give_up(runner, run_id, segment, taken.run.fencing_token if taken else None, error)
    if runner.queue.has_backlog:
        runner.dispatcher.wake()


class RunSegment:
    def __init__(self, runner: Runner, taken: AcquiredRun) -> None:
        self._runner = runner
        self._taken = taken
        self._run = taken.run
        self._transcript = taken.transcript
        self._saved_at = runner.clock.now()
        self._saving = asyncio.Lock()
        self._browser_used = asyncio.Event()

    async def work(self) -> None:
        runner, run, place = self._runner, self._run, self._taken.place
        log.info("Run %s", "resumed" if run.segment else "started")
        own_minutes = self._taken.digital_human.deadline_minutes or runner.settings.deadline_minutes
        minutes = place.limits.turn_minutes if place else own_minutes
        deadline = self._saved_at + timedelta(minutes=minutes, seconds=run.seconds_before_turn - run.usage.seconds)
        working = asyncio.ensure_future(self._loop())
        try:
            stopped = runner.watch.until_not(run.id, [Status.RUNNING])
            await first_of(working, stopped, runner.clock.sleep_until(deadline))
        finally:
            # Before the run shows as over: by then its scripts have stopped and its login is saved.
            journal = await self._close_session()
        overdue = f"The {'turn' if place else 'run'} reached its deadline of {minutes:g} min, and was stopped."
        async with self._saving:
            events = _failure(overdue) if working.cancelled() else working.result()
            await runner.commit(self._finish, events, journal)
        self._transcript.extend(events)
        if place and self._transcript.length == self._run.event_count:
            runner.transcript_cache[run.id] = self._transcript
        log.info("Run %s", self._run.status, extra={"usage": self._run.usage.model_dump()})

    async def _loop(self) -> list[Event]:
        try:
            job = await self._job()
            async with guarded_tools(job) as tools:
                return await loop.work(job, ChosenDecider(job), tools)
        except Halt as halt:
            return [halt.event]
        except Superseded:
            return []
        except OperationalError:
            raise
        except (Refusal, ServiceError, Unreachable) as error:
            return _failure(str(error))
        except Exception as error:
            log.exception("A run failed unexpectedly")
            return _failure(unexpected(error))

    async def _job(self) -> RunContext:
        runner, digital_human, setup = self._runner, self._taken.digital_human, self._taken.setup
        if (self._taken.place or self._taken.talk) and (missing := effective.missing(digital_human, runner.vault)):
            raise Conflict(f"These required settings are missing: {', '.join(missing)}.")
        if self._run.fencing_token - self._run.segment - 1 > MAX_INTERRUPTIONS:
            raise Conflict("The run was cut off too often. The server's log may say by what.")
        if digital_human.paused and self._run.trigger.type == "host":
            raise Conflict("It is paused.")
        package = await retry_while_unreachable(runner.clock, lambda: runner.packages.get(setup.digest))
        if not digital_human.conversation_id:  # A conversation's draft can be given no server, and only rehearses.
            await retry_while_unreachable(runner.clock, lambda: check_allowed(runner, digital_human, package))
        workspace = runner.workspace_folder(digital_human.workspace_id)
        folders, skills = [Path(it.path) for it in digital_human.folders], digital_human.skills
        # Whoever steers a conversation, or writes a brief, must not get to change what an installed Digital Human runs.
        is_steered = self._taken.talk or digital_human.conversation_id or self._run.trigger.started_by
        own_skills = [] if is_steered else [it.folder for it in skills.values()]
        return RunContext(
            runner=runner,
            run_id=self._run.id,
            trigger=self._run.trigger,
            setup=setup,
            package=package,
            digital_human=digital_human,
            secrets=effective.secrets(digital_human, runner.vault),
            files=WorkspaceFiles(workspace, skills, folders, own_skills, await staging_of(runner, self._taken)),
            transcript=self._transcript,
            record=self._save,
            record_from=self._save_from,
            place=self._taken.place,
            talk=self._taken.talk,
            browser_used=self._browser_used,
        )

    async def _close_session(self) -> list[JournalEntry] | None:
        if self._taken.was_reconciled and not self._browser_used.is_set():
            return []
        run = await self._runner.database.read(lambda session: session.get(RunRow, self._run.id))
        if run and run.fencing_token != self._run.fencing_token:
            return None  # The session is another worker's now.
        # For good if the run is over, so that a call that is still on its way cannot open the session again.
        return await close_session(self._runner, self._run.id, for_good=not run or run.status not in UNFINISHED)

    async def _save(self, events: list[Event]) -> None:
        await self._save_from(lambda _: events)

    async def _save_from(self, make: Callable[[Session], list[Event]]) -> list[Event]:
        def record(session: Session) -> tuple[list[Event], set[str]]:
            recorder = recorder_of(session, self._run.id, self._runner.clock.now())
            self._record(recorder, events := make(session), None)
            return events, aftermath(session).moved

        async def save() -> tuple[list[Event], set[str]]:
            async with self._saving:
                events, moved = await self._runner.commit(record)
                self._transcript.extend(events)
                return events, moved

        # A transaction cannot be cancelled halfway, so whoever saves next waits for it.
        events, woken = await asyncio.shield(save())
        if self._run.status != Status.RUNNING:  # Its own mail has met a limit of the team's.
            raise Superseded
        # The team waits for the member that was woken, and seldom for the sender's next words.
        await self._runner.watch.let_start(woken, HEAD_START_SECONDS)
        return events

    def _finish(self, session: Session, events: list[Event], journal: list[JournalEntry] | None) -> None:
        recorder = recorder_of(session, self._run.id, self._runner.clock.now())
        if recorder.run.status in UNFINISHED:
            self._record(recorder, events, journal)
        elif journal is not None:
            import_journal(recorder, journal, is_over=True)
            self._run = recorder.run

    def _record(self, recorder: Recorder, events: list[Event], journal: list[JournalEntry] | None) -> None:
        run = recorder.run
        if run.status != Status.RUNNING or (run.fencing_token, run.event_count) != (
            self._run.fencing_token,
            self._run.event_count,
        ):
            raise Superseded
        if journal is not None:
            import_journal(recorder, journal, is_over=not isinstance(events[-1], Asked))
        seconds = Usage(seconds=(recorder.now - self._saved_at).total_seconds())
        recorder.count(seconds)
        for event in events:
            recorder.record(_actor(event), event)
        if (spent := Transcript(events).usage) != Usage():
            decisions = (e for e in chain(events, reversed(self._transcript.events)) if isinstance(e, Decided))
            model, today = next(decisions).model or "", self._runner.today()
            spend(recorder.session, today, run.digital_human_id, recorder.team_id, model, spent + seconds)
        recorder.session.flush()
        self._run, self._saved_at = run, recorder.now


def _failure(reason: str) -> list[Event]:
    return [Ended(status=Status.FAILED, reason=reason)]


def _actor(event: Event) -> Actor:
    if isinstance(event, Decided):
        return event.decider
    return "routine" if isinstance(event, HandedOver) else "runtime"
