"""The one way to change a run: record an event, and in the same transaction do what it means."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlmodel import Session, col, delete

from deskhand_contracts.events import (
    Actor,
    Answered,
    Asked,
    Blocked,
    Decided,
    Ended,
    Event,
    Judged,
    Notified,
    PassedAsReads,
    Remembered,
    Reported,
    Returned,
    Wrote,
)
from deskhand_contracts.runs import Status, Usage
from deskhand_runner.db.signals import Signal
from deskhand_runner.db.tables import DigitalHumanRow, EventRow, QuestionRow, RunRow, SetupRow, TeamRunRow
from deskhand_runner.digital_humans import judgements, site_answers
from deskhand_runner.digital_humans.memory.queries import remember
from deskhand_runner.ledger import queries as ledger
from deskhand_runner.platform.notifications import messages
from deskhand_runner.runs.context import RunKind
from deskhand_runner.runs.ending import as_the_writes_allow, close_loose_ends
from deskhand_sentences.catalogue import Say
from deskhand_sentences.coded import code_of, joined
from deskhand_service.database import emit
from deskhand_service.ids import new_id

MAX_REPORT_CHARACTERS = 400_000


class Outdated(Exception):
    """What a call read has changed since. Nothing of it is recorded, so it is made again."""


@dataclass
class Recorder:
    """`Runs.lock` makes one, with the locks that it needs."""

    session: Session
    digital_human: DigitalHumanRow
    run: RunRow
    now: datetime
    kind: RunKind | None = None
    """None if the caller sees to all that is particular to this kind of run."""

    def record(self, actor: Actor, event: Event) -> None:
        if self.kind:
            self.kind.on_event(actor, event)
        else:
            self.append(actor, event)

    def count(self, usage: Usage) -> None:
        self.run.usage += usage
        if self.kind:
            self.kind.on_usage(usage)

    def append(self, actor: Actor, event: Event) -> None:
        """What an event means for every kind of run."""
        run = self.run
        if isinstance(event, Ended):
            event = as_the_writes_allow(ledger.writes_of(self.session, run.id), event)
        self.session.add(EventRow(run_id=run.id, at=self.now, actor=actor, event=event))
        run.event_count += 1
        match event:
            case Decided():
                self.count(event.usage)
                run.reserved = None
            case Returned():
                self.count(Usage(steps=1))
                run.reserved = None
            case Judged():
                self.count(event.usage)
                judgements.keep(self.session, self.digital_human.id, event, self.now)
            case Wrote():
                ledger.put(self.session, self.digital_human.id, event.write)
            case Blocked():
                run.blocked_origins = [*run.blocked_origins, *event.origins][:100]
            case PassedAsReads():
                run.passed_as_reads = [*dict.fromkeys([*run.passed_as_reads, *event.requests])][:100]
            case Remembered(staged=True):
                run.has_staged_memory = True
            case Remembered():
                remember(self.session, self.digital_human, event.change)
            case Reported() if event.kind != "milestone":
                report = joined(run.report, event.text, by="\n\n")
                run.report = (
                    report
                    if code_of(report) and len(report) <= MAX_REPORT_CHARACTERS
                    else report.strip()[-MAX_REPORT_CHARACTERS:]
                )
            case Notified():
                messages.sent_by_a_run(self.session, self.now, self.digital_human, run, event)
            case Asked():
                self._wait(event)
            case Answered():
                site_answers.remember(self.digital_human, event)
                next_segment(self.session, run)
            case Ended():
                self._end(event)

    def _wait(self, asked: Asked) -> None:
        set_status(self.session, self.run, Status.WAITING, Say.WAITS_FOR_AN_ANSWER(question=_headline(asked.text)))
        hours = self.digital_human.spec.escalation.timeout_hours
        question = QuestionRow(
            id=new_id("q"),
            run_id=self.run.id,
            digital_human_id=self.digital_human.id,
            team_id=self.kind.team_id if self.kind else None,
            team_run_id=self.run.team_run_id,
            member=self.run.member,
            status="open",
            asked=asked,
            asked_at=self.now,
            expires_at=self.now + timedelta(hours=hours) if hours else None,
        )
        self.session.add(question)
        emit(self.session, Signal.QUESTION_ASKED, question.id)
        messages.asked(self.session, self.digital_human, question)

    def _end(self, ended: Ended) -> None:
        set_status(self.session, self.run, ended.status, ended.reason)
        self.run.ended_at = self.now
        self.session.exec(delete(SetupRow).where(col(SetupRow.run_id) == self.run.id))
        close_loose_ends(self.session, self.run)


def set_status(session: Session, run: RunRow | TeamRunRow, status: Status, reason: str | None = None) -> None:
    if run.status != status:
        emit(session, Signal.RUN_STATUS, run.id)
    run.status, run.reason = status, reason


def next_segment(session: Session, run: RunRow) -> None:
    run.segment += 1
    set_status(session, run, Status.QUEUED)
    emit(session, Signal.RUN_QUEUED, run.id)


def _headline(text: str) -> str:
    return text.strip().partition("\n")[0][:300]
