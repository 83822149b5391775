"""The one way to change a run: record an event, and in the same transaction do what it means."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Self

from sqlmodel import Session, col, delete, select

from deskhand_contracts.events import (
    Actor,
    Answered,
    Asked,
    Blocked,
    Decided,
    Ended,
    Event,
    Remembered,
    Reported,
    Returned,
    Wrote,
)
from deskhand_contracts.runs import Status, Usage
from deskhand_runner.ledger import store as ledger
from deskhand_runner.memory.store import remember
from deskhand_runner.rows import get
from deskhand_runner.runs.ending import as_the_writes_allow, wind_up
from deskhand_runner.tables import DigitalHumanRow, EventRow, QuestionRow, RunRow, SetupRow
from deskhand_service.ids import new_id

MAX_REPORT_CHARACTERS = 400_000


@dataclass(frozen=True)
class Recorder:
    session: Session
    digital_human: DigitalHumanRow
    run: RunRow
    now: datetime

    @classmethod
    def of(cls, session: Session, run_id: str, now: datetime) -> Self:
        owner = session.exec(select(RunRow.digital_human_id).where(RunRow.id == run_id)).first()
        locked = get(session, DigitalHumanRow, owner or get(session, RunRow, run_id).digital_human_id, lock=True)
        return cls(session, locked, get(session, RunRow, run_id, lock=True), now)

    def record(self, actor: Actor, event: Event) -> None:
        run = self.run
        if isinstance(event, Ended):
            event = as_the_writes_allow(self.session, run.id, event)
        self.session.add(EventRow(run_id=run.id, at=self.now, actor=actor, event=event))
        run.event_count += 1
        match event:
            case Decided():
                run.usage += event.usage
            case Returned():
                run.usage += Usage(steps=1)
            case Wrote():
                ledger.put(self.session, self.digital_human.id, event.write)
            case Blocked():
                run.blocked_origins = [*run.blocked_origins, *event.origins][:100]
            case Remembered(staged=True):
                run.has_staged_memory = True
            case Remembered():
                remember(self.session, self.digital_human, event.change)
            case Reported() if event.kind != "milestone":
                run.report = f"{run.report}\n\n{event.text}".strip()[-MAX_REPORT_CHARACTERS:]
            case Asked():
                self._wait(event)
            case Answered():
                run.status, run.reason, run.stretch = Status.QUEUED, None, run.stretch + 1
            case Ended():
                self._end(event)

    def _wait(self, asked: Asked) -> None:
        self.run.status, self.run.reason = Status.WAITING, f"Waiting for your answer: {_headline(asked.text)}"
        hours = self.digital_human.spec.escalation.timeout_hours
        question = QuestionRow(
            id=new_id("q"),
            run_id=self.run.id,
            digital_human_id=self.digital_human.id,
            status="open",
            asked=asked,
            asked_at=self.now,
            expires_at=self.now + timedelta(hours=hours) if hours else None,
        )
        self.session.add(question)

    def _end(self, ended: Ended) -> None:
        self.run.status, self.run.reason, self.run.ended_at = ended.status, ended.reason, self.now
        self.session.exec(delete(SetupRow).where(col(SetupRow.run_id) == self.run.id))
        wind_up(self.session, self.digital_human, self.run)


def _headline(text: str) -> str:
    return text.strip().partition("\n")[0][:300]
