"""What the owner did in the live view, kept as a run. So its items are done, and a lesson can be learned from it."""

from datetime import datetime

from sqlmodel import Session

from deskhand_contracts.browser import FinishedView
from deskhand_contracts.events import Ended, Shown, Wrote
from deskhand_contracts.request_patterns import Sent, is_read
from deskhand_contracts.runs import Status, Trigger
from deskhand_runner.db import idempotency
from deskhand_runner.db.rows import get
from deskhand_runner.db.tables import DigitalHumanRow, RunRow
from deskhand_runner.digital_humans import effective
from deskhand_runner.ledger import outcomes
from deskhand_runner.ledger.adoption import adopt
from deskhand_runner.runs.starting import queue_run
from deskhand_sentences.catalogue import Say


def keep(session: Session, now: datetime, id: str, view_id: str, shown: FinishedView) -> str:
    row = get(session, DigitalHumanRow, id, lock=True)
    policy = effective.policy(row)
    reads, actions = [*(policy.reads or []), *row.sign_in.requests], policy.actions or []

    def record() -> str:
        recorder = queue_run(session, now, row, "owner", Trigger(type="demonstration"))
        recorder.record("owner", Shown(steps=shown.steps))
        for entry in shown.writes:
            if not is_read(Sent(entry.as_request(), is_background=entry.background), reads, actions):
                write = outcomes.after(outcomes.new_write(entry, recorder.run.id, entry.call_id, now), [entry])
                recorder.record("owner", Wrote(write=write))
        recorder.record("owner", Ended(status=Status.SUCCEEDED))
        adopt(session, id, actions)
        return recorder.run.id

    return idempotency.once(session, f"demonstration {id}", view_id, "", now, record)


def note_no_lesson(session: Session, run_id: str, why: str) -> None:
    run = get(session, RunRow, run_id, lock=True)
    run.reason = run.reason or Say.NO_LESSON(why=why)
