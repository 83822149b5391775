"""Runs, and what goes with each."""

from datetime import date, datetime

from pydantic import BaseModel
from sqlalchemy import Index, String
from sqlmodel import Field

from deskhand_contracts.events import Actor, Asked, Event
from deskhand_contracts.memory import Memory
from deskhand_contracts.runs import Answer, QuestionStatus, Trigger, Usage
from deskhand_contracts.writes import Mode
from deskhand_dhp.config import Config
from deskhand_runner.db.tables.base import Table, serial
from deskhand_service.columns import CodedRow, Prose, document


class Setup(BaseModel):
    """What a run started with. It stays fixed, so that a routine replays alike after any change."""

    digest: str
    routine: str | None
    mode: Mode
    config: Config
    """With placeholders for the secrets."""
    memory: Memory
    now: datetime
    language: str | None = None


class RunRow(Table, CodedRow, table=True):
    __tablename__ = "runner_runs"
    __table_args__ = (
        Index("ix_runner_runs_newest", "digital_human_id", "id"),
        Index("ix_runner_runs_by_status", "digital_human_id", "status", "id"),
        Index("ix_runner_runs_by_age", "has_steps", "ended_at"),
    )

    id: str = Field(primary_key=True)
    digital_human_id: str = Field(foreign_key="runner_digital_humans.id", ondelete="CASCADE")
    # The name of its `RunKind`.
    kind: str
    status: str = Field(index=True)
    reason: str | None = Field(default=None, sa_type=Prose)
    report: str = Field(default="", sa_type=Prose)
    trigger: Trigger = document(Trigger)
    usage: Usage = document(Usage)
    created_at: datetime
    # In the owner's time zone.
    day: date
    ended_at: datetime | None = None

    mode: str | None = None
    has_actions: bool = False
    blocked_origins: list[str] = document(list[str], list)
    passed_as_reads: list[str] = document(list[str], list)
    has_staged_memory: bool = False
    # A digest of all that it went by, other than what it read. See `runs/inputs.py`.
    inputs: str | None = None
    # False while the browser's journal may hold a write that the ledger lacks.
    is_reconciled: bool = Field(default=True, index=True)
    # A segment is the work between two waits. Each is one durable workflow.
    segment: int = 0
    # How often a worker has taken it up. Only the latest may record, though an earlier one may still be alive.
    fencing_token: int = 0
    event_count: int = 0
    has_steps: bool = True
    skipped_ticks: int = 0
    # The most that its step in progress can cost, held against the budgets that it shares.
    reserved: Usage | None = document(Usage, nullable=True)

    conversation_id: str | None = Field(
        default=None, foreign_key="runner_conversations.id", ondelete="CASCADE", index=True
    )
    # As much of its next words as the model has written.
    draft: str = Field(default="", sa_type=Prose)

    # The rest is for a member's part in a team's run. A part outlasts its team, since the ledger refers to it.
    team_run_id: str | None = Field(default=None, foreign_key="runner_team_runs.id", ondelete="SET NULL", index=True)
    member_id: str | None = None
    member: str | None = None
    # It is between two turns.
    needs_mail: bool = False
    # Its turn began with mail from the owner, who gets its last words.
    owes_reply: bool = False
    chain: int = 0
    # Empty until it takes in words from another computer. Then itself, and the members that they passed through.
    through: list[str] = document(list[str], list)
    seconds_before_turn: float = 0


class SetupRow(Table, table=True):
    """Apart from its run, which is read at every step, since it holds a copy of memory."""

    __tablename__ = "runner_setups"

    run_id: str = Field(primary_key=True, foreign_key="runner_runs.id", ondelete="CASCADE")
    setup: Setup = document(Setup)


class EventRow(Table, table=True):
    __tablename__ = "runner_events"

    id: int = serial()
    run_id: str = Field(foreign_key="runner_runs.id", ondelete="CASCADE", index=True)
    at: datetime
    actor: Actor = Field(sa_type=String)
    event: Event = document(Event)


class QuestionRow(Table, table=True):
    __tablename__ = "runner_questions"

    id: str = Field(primary_key=True)
    run_id: str = Field(foreign_key="runner_runs.id", ondelete="CASCADE", index=True)
    digital_human_id: str
    team_id: str | None = None
    team_run_id: str | None = Field(default=None, foreign_key="runner_team_runs.id", ondelete="SET NULL", index=True)
    member: str | None = None
    status: QuestionStatus = Field(sa_type=String, index=True)
    asked: Asked = document(Asked)
    answer: Answer | None = document(Answer, nullable=True)
    asked_at: datetime
    expires_at: datetime | None = None


class ScreenshotRow(Table, table=True):
    """What the page showed when a browser call failed."""

    __tablename__ = "runner_screenshots"

    run_id: str = Field(primary_key=True, foreign_key="runner_runs.id", ondelete="CASCADE")
    call_id: str = Field(primary_key=True)
    jpeg: bytes
    at: datetime = Field(index=True)


class ReportFileRow(Table, table=True):
    """A file that a report or a message carries, as it was then."""

    __tablename__ = "runner_report_files"

    run_id: str = Field(primary_key=True, foreign_key="runner_runs.id", ondelete="CASCADE")
    name: str = Field(primary_key=True)
    size: int
    data: bytes
