"""Fails a run whose question has had no answer in time."""

from contextlib import suppress
from datetime import timedelta

from sqlmodel import Session

from deskhand_contracts.events import Ended
from deskhand_contracts.runs import Status
from deskhand_runner.db.rows import get
from deskhand_runner.db.tables import QuestionRow
from deskhand_runner.platform.context import Context
from deskhand_runner.runs.service import Runs
from deskhand_sentences.catalogue import Say
from deskhand_service.errors import NotFound


async def expire(context: Context, runs: Runs, question_id: str) -> None:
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
