"""The runner's tables."""

from datetime import date, datetime

from pydantic import BaseModel, JsonValue
from sqlalchemy import BigInteger, Column, Index, Integer, String
from sqlalchemy.orm import registry
from sqlmodel import Field, SQLModel

from deskhand_contracts.access import Scope, TokenKind
from deskhand_contracts.budgets import Budget
from deskhand_contracts.events import Actor, Asked, Event
from deskhand_contracts.logins import SignInNeeds
from deskhand_contracts.memory import Memory
from deskhand_contracts.runs import Answer, DeciderName, QuestionStatus, Trigger, Usage
from deskhand_contracts.scheduler import Schedule, Schedules
from deskhand_contracts.writes import Mode, Write
from deskhand_dhp.config import Config
from deskhand_dhp.findings import Finding
from deskhand_dhp.policy import Policy
from deskhand_dhp.spec import Spec
from deskhand_service.columns import Prose, document


class SkillCopy(BaseModel):
    """Where in the workspace a bundled skill was put, and what it held."""

    folder: str
    digest: str
    files: list[str]


class Setup(BaseModel):
    """What a run started with. It stays fixed, so that a routine replays alike after any change."""

    digest: str
    routine: str | None
    mode: Mode
    config: Config
    """With placeholders for the secrets."""
    memory: Memory
    now: datetime


class Table(SQLModel, registry=registry()):
    pass


class PreferenceRow(Table, table=True):
    """Something that the owner set for the whole server, such as the default model."""

    __tablename__ = "runner_preferences"

    name: str = Field(primary_key=True)
    sealed_value: str


class WorkspaceRow(Table, table=True):
    __tablename__ = "runner_workspaces"

    id: str = Field(primary_key=True)
    name: str = Field(unique=True)


class DigitalHumanRow(Table, table=True):
    __tablename__ = "runner_digital_humans"

    id: str = Field(primary_key=True)
    workspace_id: str = Field(foreign_key="runner_workspaces.id", index=True)
    name: str
    created_at: datetime

    digest: str
    spec: Spec = document(Spec)
    skills: dict[str, SkillCopy] = document(dict[str, SkillCopy])
    scripts: list[str] = document(list[str], list)
    warnings: list[Finding] = document(list[Finding])

    sealed_config: str
    sealed_model: str | None = None
    decider: DeciderName | None = Field(default=None, sa_type=String)
    deadline_minutes: float | None = None
    login_profile: str
    schedules: list[Schedule] | None = document(list[Schedule], nullable=True)
    schedule_revision: int = Field(default=0, sa_type=BigInteger)

    mode: str = Mode.REHEARSE
    policy: Policy = document(Policy, Policy)
    allowed_origins: list[str] = document(list[str], list)
    sign_in: SignInNeeds = document(SignInNeeds, SignInNeeds)
    sign_in_to_confirm: SignInNeeds = document(SignInNeeds, SignInNeeds)
    budget: Budget = document(Budget, Budget)
    secret_settings: list[str] = document(list[str], list)
    tools_off: list[str] = document(list[str], list)

    paused: bool = False
    paused_reason: str | None = Field(default=None, sa_type=Prose)
    failures_in_a_row: int = 0


class ScheduleUpdateRow(Table, table=True):
    """An outbox: what the scheduler has yet to confirm."""

    __tablename__ = "runner_schedule_updates"

    target: str = Field(primary_key=True)
    revision: int = Field(primary_key=True, sa_type=BigInteger)
    schedules: Schedules = document(Schedules)


class MemoryRow(Table, table=True):
    __tablename__ = "runner_memories"

    digital_human_id: str = Field(primary_key=True, foreign_key="runner_digital_humans.id", ondelete="CASCADE")
    memory: Memory = document(Memory)
    # List entries that only a rehearsal added. They go when the rehearsals end.
    provisional: dict[str, list[JsonValue]] = document(dict[str, list[JsonValue]], dict)


class RunRow(Table, table=True):
    __tablename__ = "runner_runs"
    __table_args__ = (
        Index("ix_runner_runs_newest", "digital_human_id", "id"),
        Index("ix_runner_runs_by_status", "digital_human_id", "status", "id"),
    )

    id: str = Field(primary_key=True)
    digital_human_id: str = Field(foreign_key="runner_digital_humans.id", ondelete="CASCADE")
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
    has_staged_memory: bool = False
    # False while the browser's journal may hold a write that the ledger lacks.
    is_settled: bool = Field(default=True, index=True)
    # A stretch is the work between two waits. Each is one durable workflow.
    stretch: int = 0
    event_count: int = 0
    skipped_ticks: int = 0


class SetupRow(Table, table=True):
    """Apart from its run, which is read at every step, since it holds a copy of memory."""

    __tablename__ = "runner_setups"

    run_id: str = Field(primary_key=True, foreign_key="runner_runs.id", ondelete="CASCADE")
    setup: Setup = document(Setup)


class WriteRow(Table, table=True):
    __tablename__ = "runner_writes"
    __table_args__ = (
        Index("ix_runner_writes_newest", "digital_human_id", "is_action", "id"),
        Index("ix_runner_writes_ledger", "digital_human_id", "is_background", "id"),
        Index("ix_runner_writes_blocking", "digital_human_id", "blocks", "claim"),
    )

    id: str = Field(primary_key=True)
    digital_human_id: str = Field(foreign_key="runner_digital_humans.id", ondelete="CASCADE")
    run_id: str = Field(index=True)
    write: Write = document(Write)
    is_action: bool
    is_background: bool
    has_requests: bool
    blocks: bool
    claim: str | None = Field(unique=True)


class SpendingRow(Table, table=True):
    __tablename__ = "runner_spending"

    digital_human_id: str = Field(primary_key=True)
    day: date = Field(primary_key=True, index=True)
    model: str = Field(primary_key=True)
    usage: Usage = document(Usage)


class EventRow(Table, table=True):
    __tablename__ = "runner_events"

    id: int = Field(default=None, sa_column=Column(BigInteger().with_variant(Integer, "sqlite"), primary_key=True))
    run_id: str = Field(foreign_key="runner_runs.id", ondelete="CASCADE", index=True)
    at: datetime
    actor: Actor = Field(sa_type=String)
    event: Event = document(Event)


class QuestionRow(Table, table=True):
    __tablename__ = "runner_questions"

    id: str = Field(primary_key=True)
    run_id: str = Field(foreign_key="runner_runs.id", ondelete="CASCADE", index=True)
    digital_human_id: str
    status: QuestionStatus = Field(sa_type=String, index=True)
    asked: Asked = document(Asked)
    answer: Answer | None = document(Answer, nullable=True)
    asked_at: datetime
    expires_at: datetime | None = None


class ReceiptRow(Table, table=True):
    """What an idempotency key, or a firing, has already made."""

    __tablename__ = "runner_receipts"

    key: str = Field(primary_key=True)
    fingerprint: str
    made_id: str
    at: datetime = Field(index=True)


class TokenRow(Table, table=True):
    __tablename__ = "runner_tokens"

    id: str = Field(primary_key=True)
    kind: TokenKind = Field(sa_type=String)
    name: str
    hash: str = Field(default="", unique=True)
    scopes: list[Scope] = document(list[Scope])
    tied_to: str | None = None
    parent_id: str | None = Field(default=None, foreign_key="runner_tokens.id", ondelete="CASCADE")
    created_at: datetime
    expires_at: datetime | None = None
    last_used_at: datetime | None = None


class AuditRow(Table, table=True):
    """It holds names as well as ids, since it outlives what it names."""

    __tablename__ = "runner_audit"
    __table_args__ = (Index("ix_runner_audit_subject", "subject_id", "id"),)

    id: str = Field(primary_key=True)
    at: datetime = Field(index=True)
    actor: str
    token_id: str | None
    address: str = Field(sa_type=Prose)
    action: str
    subject_id: str | None = None
    subject: str | None = None
    detail: str = Field(sa_type=Prose)
    outcome: str


class TallyRow(Table, table=True):
    """How many runs of a day ended in one status, so that a chart need not read the runs."""

    __tablename__ = "runner_tallies"

    day: date = Field(primary_key=True)
    digital_human_id: str = Field(primary_key=True)
    status: str = Field(primary_key=True)
    runs: int = 0


class ScreenshotRow(Table, table=True):
    """What the page showed when a browser call failed."""

    __tablename__ = "runner_screenshots"

    run_id: str = Field(primary_key=True, foreign_key="runner_runs.id", ondelete="CASCADE")
    call_id: str = Field(primary_key=True)
    jpeg: bytes
    at: datetime = Field(index=True)
