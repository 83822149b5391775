"""Fails a run from outside its loop: one that has broken, or has waited too long. Left alone, it would never end."""

import logging
from contextlib import suppress
from datetime import timedelta

from sqlalchemy.exc import OperationalError
from sqlmodel import Session

from deskhand_contracts.events import Ended
from deskhand_contracts.runs import BUSY, Status
from deskhand_runner.db.rows import get
from deskhand_runner.db.tables import DigitalHumanRow, QuestionRow, RunRow
from deskhand_runner.platform.context import Context
from deskhand_runner.platform.notifications import messages
from deskhand_runner.runs.record import set_status
from deskhand_runner.runs.service import Runs
from deskhand_sentences.catalogue import Say
from deskhand_service.errors import NotFound

log = logging.getLogger(__name__)


def unexpected(error: Exception) -> str:
    return Say.RUN_BROKE(error=type(error).__name__)


async def give_up(runs: Runs, run_id: str, segment: int, fencing_token: int | None, error: Exception) -> None:
    """`fencing_token` is the run's when this worker took it up, or None if it could not."""
    context, reason = runs.context, unexpected(error)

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


async def expire(context: Context, runs: Runs, question_id: str) -> None:
    """Waits for a question's deadline, and fails its run if there is no answer by then."""

    def fail_the_run(session: Session, run_id: str, hours: float) -> None:
        recorder = runs.lock(session, run_id)
        if (question := get(session, QuestionRow, question_id, lock=True)).status == "open":
            question.status = "expired"
            reason = Say.QUESTION_EXPIRED(hours=f"{hours:g}")
            recorder.record("runtime", Ended(status=Status.FAILED, reason=reason))

    with suppress(NotFound):  # Its run was deleted.
        asked = await context.db.read(get, QuestionRow, question_id)
        if asked.status == "open" and asked.expires_at:
            await context.clock.sleep_until(asked.expires_at)
            await context.db.write(fail_the_run, asked.run_id, (asked.expires_at - asked.asked_at) / timedelta(hours=1))
