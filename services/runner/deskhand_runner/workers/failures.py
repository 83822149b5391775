"""Fails a run that breaks outside its loop. Left as it is, it would never end."""

import logging

from sqlalchemy.exc import OperationalError
from sqlmodel import Session

from deskhand_contracts.events import Ended
from deskhand_contracts.runs import BUSY, Status
from deskhand_runner.db.tables import DigitalHumanRow, RunRow
from deskhand_runner.platform.context import Context
from deskhand_runner.platform.notifications import messages
from deskhand_runner.runs.record import set_status
from deskhand_runner.runs.service import Runs
from deskhand_sentences.catalogue import Say

log = logging.getLogger(__name__)


def unexpected(error: Exception) -> str:
    return Say.RUN_BROKE(error=type(error).__name__)


async def give_up(
    context: Context, runs: Runs, run_id: str, segment: int, fencing_token: int | None, error: Exception
) -> None:
    """`fencing_token` is the run's when this worker took it up, or None if it could not."""
    reason = unexpected(error)

    def is_ours(run: RunRow) -> bool:
        return run.status in BUSY and run.segment == segment and fencing_token in (None, run.fencing_token)

    def record_failure(session: Session) -> None:
        recorder = runs.lock(session, run_id)
        if is_ours(recorder.run):
            recorder.record("runtime", Ended(status=Status.FAILED, reason=reason))

    def mark_failed(session: Session) -> None:
        """Without the rest that an ending brings, since that may be what is broken."""
        if (run := session.get(RunRow, run_id, with_for_update=True)) and is_ours(run):
            set_status(session, run, Status.FAILED, reason)
            run.ended_at = now = context.clock.now()
            digital_human = session.get_one(DigitalHumanRow, run.digital_human_id)
            messages.alert(session, now, digital_human, Say.TITLE_FAILED, reason)

    if (run := await context.db.read(lambda session: session.get(RunRow, run_id))) is None:
        return  # It was deleted, which is what broke it.
    log.error("A run failed unexpectedly", exc_info=error)
    # A member whose turn fails before it has read its mail would be woken by that mail again.
    if not (run.member and run.needs_mail):
        try:
            await context.db.write(record_failure)
        except OperationalError:
            raise
        except Exception:
            log.exception("The end of a run could not be recorded")
    await context.db.write(mark_failed)
