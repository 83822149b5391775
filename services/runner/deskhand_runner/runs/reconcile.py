"""Closes a run's browser session, and takes into the ledger whatever its journal still holds."""

from datetime import datetime

from sqlmodel import Session

from deskhand_contracts.client import ServiceError, Unreachable
from deskhand_contracts.events import Wrote
from deskhand_contracts.writes import JournalEntry
from deskhand_runner.ledger import queries as ledger
from deskhand_runner.platform.context import Runner
from deskhand_runner.runs.record import Recorder
from deskhand_runner.runs.recorders import recorder_of


async def close_session(runner: Runner, run_id: str, *, for_good: bool = False) -> list[JournalEntry] | None:
    """None if the browser service does not answer. The run then stays unreconciled, and maintenance asks again."""
    try:
        return (await runner.browser.close_session(run_id, for_good=for_good)).entries
    except (Unreachable, ServiceError):
        return None


def import_journal(recorder: Recorder, journal: list[JournalEntry], *, is_over: bool) -> None:
    for write in ledger.unrecorded(recorder.session, recorder.run.id, journal, recorder.now, is_over=is_over):
        recorder.record("runtime", Wrote(write=write))
    recorder.settle()


async def settle(runner: Runner, run_id: str) -> None:
    """For a run that has been stopped, or that ended while the browser service was away."""

    def settle(session: Session, journal: list[JournalEntry], now: datetime) -> None:
        import_journal(recorder_of(session, run_id, now), journal, is_over=True)

    if (journal := await close_session(runner, run_id, for_good=True)) is not None:
        await runner.commit(settle, journal, runner.clock.now())
