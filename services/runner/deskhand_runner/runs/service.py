"""What is done to a run from outside its loop: it is locked, stopped, or has its browser's journal imported."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

from sqlmodel import Session

from deskhand_contracts.browser import BrowserClient
from deskhand_contracts.client import ServiceError, Unreachable
from deskhand_contracts.events import Ended, Wrote
from deskhand_contracts.runs import STOPPED_BY_THE_OWNER, UNFINISHED, Status
from deskhand_contracts.writes import JournalEntry
from deskhand_runner.db.rows import get
from deskhand_runner.db.tables import DigitalHumanRow, RunRow
from deskhand_runner.ledger import queries as ledger
from deskhand_runner.platform.context import Context
from deskhand_runner.platform.watch import Watch
from deskhand_runner.runs.context import RunKind
from deskhand_runner.runs.record import Recorder


@dataclass(frozen=True)
class Runs:
    context: Context
    browser: BrowserClient
    watch: Watch
    kinds: Mapping[str, Callable[[Recorder], RunKind]]

    def lock(self, session: Session, run_id: str) -> Recorder:
        run = get(session, RunRow, run_id)
        its_own = partial(get, session, DigitalHumanRow, run.digital_human_id, even_if_archived=True)
        recorder = Recorder(session, its_own(), run, self.context.clock.now())
        # One that is over may have outlived its team.
        if run.status in UNFINISHED or not run.is_reconciled:
            recorder.kind = self.kinds[run.kind](recorder)
        its_own(lock=True)
        get(session, RunRow, run_id, lock=True)
        return recorder

    async def stop(self, run_id: str) -> None:
        await self.context.db.write(self.end, run_id)
        # Its worker does this too, but no reply should come before its script has stopped.
        await self.reconcile(run_id)

    def end(self, session: Session, run_id: str) -> None:
        if (recorder := self.lock(session, run_id)).run.status in UNFINISHED:
            recorder.record("owner", Ended(status=Status.STOPPED, reason=STOPPED_BY_THE_OWNER))

    async def reconcile(self, run_id: str) -> None:
        """For a run that has been stopped, or that ended while the browser service was away."""
        if (journal := await self.close_session(run_id, for_good=True)) is not None:
            await self.context.db.write(lambda it: import_journal(self.lock(it, run_id), journal, is_over=True))

    async def close_session(self, run_id: str, *, for_good: bool) -> list[JournalEntry] | None:
        """None if the browser service does not answer. Maintenance then asks again."""
        try:
            return (await self.browser.close_session(run_id, for_good=for_good)).entries
        except (Unreachable, ServiceError):
            return None


def import_journal(recorder: Recorder, journal: list[JournalEntry], *, is_over: bool) -> None:
    """Puts in the ledger whatever the browser sent and the run has not recorded."""
    for write in ledger.unrecorded(recorder.session, recorder.run.id, journal, recorder.now, is_over=is_over):
        recorder.record("runtime", Wrote(write=write))
    recorder.run.is_reconciled = True
    if recorder.kind:
        recorder.kind.on_reconciled()
