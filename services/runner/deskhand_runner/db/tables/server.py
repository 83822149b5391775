"""What belongs to the whole server."""

from datetime import datetime

from sqlalchemy import BigInteger, Index, String
from sqlmodel import Field

from deskhand_contracts.access import Scope, TokenKind
from deskhand_contracts.scheduler import Schedules
from deskhand_runner.db.tables.base import Table
from deskhand_service.columns import CodedRow, Prose, document


class PreferenceRow(Table, table=True):
    """Something that the owner set for the whole server, such as the default model."""

    __tablename__ = "runner_preferences"

    name: str = Field(primary_key=True)
    sealed_value: str


class ScheduleUpdateRow(Table, table=True):
    """An outbox: what the scheduler has yet to confirm."""

    __tablename__ = "runner_schedule_updates"

    target: str = Field(primary_key=True)
    revision: int = Field(primary_key=True, sa_type=BigInteger)
    schedules: Schedules = document(Schedules)


class ReplicaRow(Table, table=True):
    """A process of the runner's. It counts its beats, since machines' clocks need not agree."""

    __tablename__ = "runner_replicas"

    id: str = Field(primary_key=True)
    beats: int = Field(default=0, sa_type=BigInteger)


class IdempotencyKeyRow(Table, table=True):
    """What an idempotency key, or a tick, has already made."""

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


class AuditRow(Table, CodedRow, table=True):
    """It holds names as well as ids, since it outlives what it names."""

    __tablename__ = "runner_audit"
    __table_args__ = (Index("ix_runner_audit_subject", "subject_id", "id"),)

    id: str = Field(primary_key=True)
    at: datetime = Field(index=True)
    actor: str
    token_id: str | None
    address: str = Field(sa_type=Prose)
    action: str
    target_id: str | None = None
    subject_id: str | None = None
    subject: str | None = None
    detail: str = Field(sa_type=Prose)
    outcome: str
