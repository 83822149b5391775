"""Works on one run for one segment: until it or its turn ends, it has to wait, is stopped or runs out of time."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from datetime import timedelta
from functools import partial
from itertools import chain

from sqlalchemy.exc import OperationalError
from sqlmodel import Session

from deskhand_contracts.client import ServiceError, Unreachable, current_run_id
from deskhand_contracts.events import Actor, Asked, Decided, Ended, Event, HandedOver, Judged
from deskhand_contracts.runs import UNFINISHED, Status, Usage
from deskhand_contracts.writes import JournalEntry
from deskhand_runner.agent.retry import retry_while_unreachable
from deskhand_runner.db.signals import Signal
from deskhand_runner.db.tables import DigitalHumanRow, RunRow
from deskhand_runner.digital_humans import effective
from deskhand_runner.digital_humans.memory.queries import recall
from deskhand_runner.platform.context import Context
from deskhand_runner.platform.packages import Packages
from deskhand_runner.platform.spending.queries import spend
from deskhand_runner.runs.context import Halt, RunContext
from deskhand_runner.runs.record import Recorder
from deskhand_runner.runs.service import Runs, import_journal
from deskhand_runner.runs.transcript import Transcript
from deskhand_runner.workers.acquire import AcquiredRun, acquire, files_of
from deskhand_runner.workers.failures import give_up, unexpected
from deskhand_sentences.catalogue import Say
from deskhand_service.background import first_of
from deskhand_service.database import signals_of
from deskhand_service.errors import Conflict, Refusal

log = logging.getLogger(__name__)

HEAD_START_SECONDS = 0.05
JUST_READ_SECONDS = 0.02
# An end for a run that takes its process down each time, and so can record no failure.
MAX_INTERRUPTIONS = 50


class Superseded(Exception):
    """The run was stopped or deleted, or another worker has it."""


@dataclass(frozen=True)
class Worker:
    context: Context
    runs: Runs
    packages: Packages
    agent: Callable[[RunContext], Awaitable[list[Event]]]
    transcript_cache: dict[str, Transcript] = field(default_factory=dict)
    """Of runs whose turn has just ended, so that the next need not load all that came before it."""

    async def work_on(self, run_id: str, segment: int) -> None:
        current_run_id.set(run_id)
        acquired, cached = None, self.transcript_cache.pop(run_id, Transcript())
        try:
            if acquired := await self.context.db.write(acquire, self.runs, run_id, segment, cached):
                await RunSegment(self, acquired).work()
        except Superseded:
            log.info("Run superseded")
        except OperationalError:
            raise  # With the database down nothing can be recorded. The queue tries again.
        except Exception as error:
            await give_up(self.runs, run_id, segment, acquired and acquired.run.fencing_token, error)

    async def clear_cache(self) -> None:
        self.transcript_cache.clear()


class RunSegment:
    def __init__(self, worker: Worker, acquired: AcquiredRun) -> None:
        self._worker, self._context, self._runs = worker, worker.context, worker.runs
        self._acquired = acquired
        self._run = acquired.run
        self._transcript = acquired.transcript
        self._saved_at = worker.context.clock.now()
        self._saving = asyncio.Lock()
        self._browser_used = asyncio.Event()
        self._digital_human, self._read_at = acquired.digital_human, time.monotonic()

    async def work(self) -> None:
        context, run, turn_minutes = self._context, self._run, self._acquired.kind.turn_minutes
        log.info("Run %s", "resumed" if run.fencing_token > 1 else "started")
        minutes = turn_minutes or self._acquired.digital_human.deadline_minutes or context.settings.deadline_minutes
        deadline = self._saved_at + timedelta(minutes=minutes, seconds=run.seconds_before_turn - run.usage.seconds)
        working = asyncio.ensure_future(self._loop())
        try:
            stopped = self._runs.watch.until_not(run.id, [Status.RUNNING])
            await first_of(working, stopped, context.clock.sleep_until(deadline))
        finally:
            # Before the run shows as over: by then its scripts have stopped and its login is saved.
            journal = await self._close_session()
        overdue = (Say.TURN_DEADLINE if turn_minutes else Say.RUN_DEADLINE)(minutes=f"{minutes:g}")
        async with self._saving:
            events = _failure(overdue) if working.cancelled() else working.result()
            await context.db.write(self._finish, events, journal)
        self._transcript.extend(events)
        if self._run.needs_mail and self._transcript.length == self._run.event_count:
            self._worker.transcript_cache[run.id] = self._transcript
        log.info("Run %s", self._run.status, extra={"usage": self._run.usage.model_dump()})

    async def _loop(self) -> list[Event]:
        try:
            return await self._worker.agent(await self._run_context())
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

    async def _run_context(self) -> RunContext:
        context, (digital_human, run, kind, setup, transcript, _) = self._context, self._acquired
        if run.fencing_token - run.segment - 1 > MAX_INTERRUPTIONS:
            raise Conflict(Say.CUT_OFF_TOO_OFTEN())
        return RunContext(
            id=run.id,
            kind=kind,
            trigger=run.trigger,
            setup=setup,
            package=await retry_while_unreachable(context.clock, partial(self._worker.packages.get, setup.digest)),
            digital_human=digital_human,
            secrets=effective.secrets(digital_human, context.vault, context.settings.proxy),
            files=files_of(context.settings, self._acquired),
            transcript=transcript,
            record=self._save,
            record_from=self._save_from,
            reload=self._reload,
            recall=partial(context.db.read, recall, digital_human.id),
            browser_used=self._browser_used,
        )

    async def _reload(self) -> DigitalHumanRow:
        """Several guards ask before each call, and the save that came just before has read it."""
        if time.monotonic() > self._read_at + JUST_READ_SECONDS or self._digital_human.archived_at:
            return await self._context.digital_human(self._run.digital_human_id)
        return self._digital_human

    async def _close_session(self) -> list[JournalEntry] | None:
        if self._acquired.was_reconciled and not self._browser_used.is_set():
            return []
        run = await self._context.db.read(lambda session: session.get(RunRow, self._run.id))
        if run and run.fencing_token != self._run.fencing_token:
            return None  # The session is another worker's now.
        # For good if the run is over, so that a call that is still on its way cannot open the session again.
        return await self._runs.close_session(self._run.id, for_good=not run or run.status not in UNFINISHED)

    async def _save(self, events: list[Event]) -> None:
        await self._save_from(lambda _: events)

    async def _save_from(self, make: Callable[[Session], list[Event]]) -> list[Event]:
        def record(session: Session) -> tuple[list[Event], list[str]]:
            recorder = self._runs.lock(session, self._run.id)
            self._record(recorder, events := make(session), None)
            return events, [*signals_of(session).get(Signal.RUN_QUEUED, ())]

        async def save() -> tuple[list[Event], list[str]]:
            async with self._saving:
                events, woken = await self._context.db.write(record)
                self._transcript.extend(events)
                return events, woken

        # A transaction cannot be cancelled halfway, so whoever saves next waits for it.
        events, woken = await asyncio.shield(save())
        if self._run.status != Status.RUNNING:  # Its own mail has met a limit of the team's.
            raise Superseded
        # The team waits for the member that was woken, and seldom for the sender's next words.
        await asyncio.sleep(HEAD_START_SECONDS if woken else 0)
        return events

    def _finish(self, session: Session, events: list[Event], journal: list[JournalEntry] | None) -> None:
        recorder = self._runs.lock(session, self._run.id)
        if recorder.run.status in UNFINISHED:
            self._record(recorder, events, journal)
        elif journal is not None:
            import_journal(recorder, journal, is_over=True)
            self._run = recorder.run

    def _record(self, recorder: Recorder, events: list[Event], journal: list[JournalEntry] | None) -> None:
        run = recorder.run
        is_as_left = run.fencing_token == self._run.fencing_token and run.event_count == self._run.event_count
        if run.status != Status.RUNNING or not is_as_left:
            raise Superseded
        if journal is not None:
            import_journal(recorder, journal, is_over=not isinstance(events[-1], Asked))
        seconds = Usage(seconds=(recorder.now - self._saved_at).total_seconds())
        recorder.count(seconds)
        for event in events:
            recorder.record(_actor(event), event)
        if (spent := Transcript(events).usage) != Usage():
            latest = chain(events, reversed(self._transcript.events))
            decisions = (it for it in latest if isinstance(it, Decided) or (isinstance(it, Judged) and it in events))
            model, today = next(decisions).model or "", self._context.today()
            spend(recorder.session, today, run.digital_human_id, self._acquired.kind.team_id, model, spent + seconds)
        recorder.session.flush()
        self._run, self._saved_at = run, recorder.now
        self._digital_human, self._read_at = recorder.digital_human, time.monotonic()


def _failure(reason: str) -> list[Event]:
    return [Ended(status=Status.FAILED, reason=reason)]


def _actor(event: Event) -> Actor:
    if isinstance(event, Decided):
        return event.decider
    return "routine" if isinstance(event, HandedOver) else "runtime"
