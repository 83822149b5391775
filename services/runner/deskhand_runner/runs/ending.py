"""What the end of a run means, beyond its status."""

from contextlib import suppress
from datetime import datetime

from sqlmodel import Session, select

from deskhand_contracts.events import Ended, Remembered
from deskhand_contracts.runs import Status
from deskhand_contracts.writes import Mode, Reason, Write
from deskhand_runner.db.queries import events_of
from deskhand_runner.db.signals import Signal
from deskhand_runner.db.tables import DigitalHumanRow, QuestionRow, RunRow
from deskhand_runner.digital_humans import effective, schedules
from deskhand_runner.digital_humans.memory.queries import remember
from deskhand_runner.ledger import outcomes, transitions
from deskhand_runner.ledger import queries as ledger
from deskhand_runner.platform.notifications import messages
from deskhand_runner.platform.spending.queries import tally
from deskhand_runner.runs.view import view_run
from deskhand_sentences.catalogue import Say
from deskhand_service.database import emit
from deskhand_service.errors import Invalid

FAILURES_BEFORE_PAUSE = 5


def as_the_writes_allow(writes: list[Write], ended: Ended) -> Ended:
    """A run whose writes failed is not green, whatever its decider reports."""
    if ended.status in (Status.SUCCEEDED, Status.SKIPPED) and (bad := outcomes.unresolved(writes)):
        return Ended(status=Status.FAILED, reason=Say.WRITES_FAILED(count=len(bad)))
    work = [write for write in writes if not write.is_background]
    is_new = [write.reason == Reason.NEW_KIND for write in work if write.state != "refused"]
    if ended.status == Status.SUCCEEDED and is_new and all(is_new):
        return Ended(status=Status.FAILED, reason=Say.WRITES_OF_A_NEW_KIND())
    if ended.status == Status.SUCCEEDED and work and not is_new:
        # Work that was done already, or that the owner does not want, is no fault.
        faults = (Reason.ONLY_ACTIONS, Reason.NO_KEY, Reason.NOTHING_SENT, Reason.AMBIGUOUS, Reason.OTHER_ITEM)
        is_blocked = any(write.reason in faults for write in work)
        return Ended(status=Status.FAILED if is_blocked else Status.SKIPPED, reason=Say.WRITES_REFUSED())
    return ended


def close_loose_ends(session: Session, run: RunRow) -> None:
    unanswered = select(QuestionRow).where(QuestionRow.run_id == run.id, QuestionRow.status == "open")
    for question in session.exec(unanswered):
        question.status = "withdrawn"
    for write in ledger.writes_of(session, run.id):
        if write.allowed:
            ledger.put(session, run.digital_human_id, transitions.lapsed(write))


def apply_unless_held(session: Session, digital_human: DigitalHumanRow, run: RunRow) -> None:
    if run.is_reconciled and not outcomes.holds_work(ledger.writes_of(session, run.id)):
        apply_staged(session, digital_human, run)


def apply_staged(session: Session, digital_human: DigitalHumanRow, run: RunRow) -> None:
    emit(session, Signal.FILES_TO_APPLY, run.id)
    if not run.has_staged_memory:
        return
    # With `act_when`, a package holds its work back by itself, so the network sees none to hold.
    provisional = effective.policy(digital_human).act_when is not None
    if provisional and digital_human.mode != Mode.REHEARSE:
        return
    for event in events_of(session, run.id):
        if isinstance(event, Remembered) and event.staged:
            with suppress(Invalid):  # The owner has changed the field since, and has the last word.
                remember(session, digital_human, event.change, provisional=provisional)


def report_to_the_owner(session: Session, digital_human: DigitalHumanRow, run: RunRow, now: datetime) -> None:
    """For a run that was its own work, and no part of a team's or a conversation's."""
    tally(session, digital_human.id, run)
    messages.run_ended(session, now, digital_human, view_run(session, run))
    schedules.sync_schedules_if_listening(session, digital_human)
    if run.status == Status.FAILED:
        digital_human.failures_in_a_row += 1
        if digital_human.failures_in_a_row >= FAILURES_BEFORE_PAUSE and not digital_human.paused:
            digital_human.paused = True
            digital_human.paused_reason = Say.PAUSED_BY_FAILURES(count=FAILURES_BEFORE_PAUSE, why=run.reason)
            schedules.sync_schedules(session, digital_human)
            messages.alert(session, now, digital_human, Say.TITLE_PAUSED, digital_human.paused_reason)
    elif run.status != Status.STOPPED:
        digital_human.failures_in_a_row = 0
