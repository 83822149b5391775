"""What goes into which queue: the segments of runs, the expiry of questions, and the sending of notifications."""

from collections.abc import Sequence

from sqlmodel import Session, col, func, select

from deskhand_contracts.runs import BUSY
from deskhand_runner.db.queries import SOLO
from deskhand_runner.db.tables import EventRow, QuestionRow, RunRow, SendingRow
from deskhand_runner.platform.queue import Queues

RUNS, TURNS, WAITS = "runs", "turns", "waits"
SEGMENT, EXPIRE, NOTIFY = "segment", "expire", "notify"


def queue_runs(queues: Queues, session: Session, ids: Sequence[str]) -> None:
    """Solo runs go in the order of their starts. Of the others, the one that has been idle longest goes first."""
    for run in filter(None, (session.get(RunRow, id) for id in ids)):
        if run.status in BUSY:
            queue, end = (RUNS, func.min) if run.kind == SOLO else (TURNS, func.max)
            position = session.exec(select(end(EventRow.id)).where(EventRow.run_id == run.id)).one()
            queues.add(session, queue, SEGMENT, run.id, run.segment, position=position)


def queue_expiries(queues: Queues, session: Session, question_ids: Sequence[str]) -> None:
    for id in question_ids:
        if session.get_one(QuestionRow, id).expires_at:
            queues.add(session, WAITS, EXPIRE, id)


def queue_notifications(queues: Queues, session: Session, ids: Sequence[str]) -> None:
    for id in ids:
        for channel_id in session.exec(select(SendingRow.channel_id).filter_by(notification_id=id)).all():
            queues.add(session, WAITS, NOTIFY, id, channel_id)


def queue_all(session: Session, queues: Queues) -> None:
    """At each start, since a backup holds our tables and not the queues."""
    unsent = select(SendingRow.notification_id).where(col(SendingRow.due_at).is_not(None))
    queue_runs(queues, session, session.exec(select(RunRow.id).where(col(RunRow.status).in_(BUSY))).all())
    queue_expiries(queues, session, session.exec(select(QuestionRow.id).filter_by(status="open")).all())
    queue_notifications(queues, session, session.exec(unsent.order_by(SendingRow.notification_id)).all())
