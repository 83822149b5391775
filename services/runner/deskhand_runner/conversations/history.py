"""What a conversation's turn knows of that which came before it."""

from typing import NamedTuple

from sqlmodel import Session, col, select

from deskhand_contracts.events import Decided, Event, Received, Returned
from deskhand_contracts.runs import Run, Status
from deskhand_runner.db.queries import count_of, solo_runs
from deskhand_runner.db.rows import get
from deskhand_runner.db.tables import ConversationRow, EventRow, RunRow
from deskhand_runner.runs.view import view_run

# Old turns are forgotten this many at a time, so that most requests start as the last one did, and are cached.
STRIDE = 20
LEAST_REMEMBERED = 40


class ConversationContext(NamedTuple):
    conversation: ConversationRow
    earlier: list[Event]
    """What was said and done in the turns before."""
    about: Run | None
    has_later_report: bool


def last_report(session: Session, digital_human_id: str) -> RunRow | None:
    reported = solo_runs(digital_human_id).where(RunRow.report != "", RunRow.status != Status.SKIPPED)
    return session.exec(reported.order_by(col(RunRow.id).desc()).limit(1)).first()


def context_of_turn(session: Session, turn: RunRow) -> ConversationContext:
    conversation = get(session, ConversationRow, turn.conversation_id or "")
    turns = select(RunRow.id).where(RunRow.conversation_id == conversation.id, col(RunRow.id) < turn.id)
    forgotten = max(count_of(session, turns) - LEAST_REMEMBERED, 0) // STRIDE * STRIDE
    remembered = turns.order_by(col(RunRow.id)).offset(forgotten)
    events = select(col(EventRow.event)).where(col(EventRow.run_id).in_(remembered))
    in_order = session.exec(events.order_by(col(EventRow.run_id), col(EventRow.id)))
    about = session.get(RunRow, conversation.about_run_id) if conversation.about_run_id else None
    last = last_report(session, conversation.speaker_id)
    return ConversationContext(
        conversation=conversation,
        earlier=[event for event in in_order if isinstance(event, Received | Decided | Returned)],
        about=view_run(session, about) if about else None,
        has_later_report=last is not None and last.id > (conversation.about_run_id or ""),
    )
