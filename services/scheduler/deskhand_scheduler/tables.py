"""The scheduler's tables."""

from datetime import datetime

from pydantic import BaseModel, JsonValue
from sqlalchemy import BigInteger, Index, String
from sqlalchemy.orm import registry
from sqlmodel import Field, SQLModel

from deskhand_contracts.scheduler import Schedule, Source, SourceError
from deskhand_contracts.triggers import DeliveryState, EventType
from deskhand_service.columns import CodedRow, Prose, document


class Table(SQLModel, registry=registry()):
    pass


class TargetRow(Table, CodedRow, table=True):
    """Something that is run. The revision keeps a late, older update from undoing a newer one."""

    __tablename__ = "scheduler_targets"

    id: str = Field(primary_key=True)
    revision: int = Field(sa_type=BigInteger)
    # Set while the runner takes none of its deliveries.
    retry_at: datetime | None = None
    waits_because: str | None = Field(default=None, sa_type=Prose)


class ScheduleRow(Table, table=True):
    __tablename__ = "scheduler_schedules"

    id: str = Field(primary_key=True)
    target: str = Field(index=True)
    schedule: Schedule = document(Schedule)
    timezone: str
    due_at: datetime | None = Field(index=True)


class ScheduleTickRow(Table, table=True):
    """The outbox: a due time that the runner has not confirmed yet."""

    __tablename__ = "scheduler_firings"

    id: str = Field(primary_key=True)
    target: str = Field(index=True)
    schedule: Schedule = document(Schedule)
    due_at: datetime


class Seen(BaseModel):
    """What a feed or a page held when it was last read, or when a folder was."""

    entries: list[str] = []
    validators: dict[str, str] = {}
    text: str = ""
    at_ns: int | None = None


class SourceRow(Table, CodedRow, table=True):
    __tablename__ = "scheduler_sources"

    id: str = Field(primary_key=True)
    target: str = Field(index=True)
    type: EventType = Field(sa_type=String)
    source: Source = document(Source)
    hook_path: str | None = Field(default=None, index=True)
    sealed_secret: str | None = None
    due_at: datetime | None = Field(default=None, index=True)
    seen: Seen | None = document(Seen, nullable=True)
    checked_at: datetime | None = None
    problem: str | None = Field(default=None, sa_type=Prose)
    failures: int = 0
    # An outbox of one: what the owner has yet to be told.
    unreported_error: SourceError | None = document(SourceError, nullable=True)


class DeliveryRow(Table, CodedRow, table=True):
    """An event. Those that wait are their target's queue, in the order of their ids."""

    __tablename__ = "scheduler_deliveries"
    __table_args__ = (
        Index("ix_scheduler_deliveries_queue", "state", "target_id", "id"),
        Index("ix_scheduler_deliveries_newest", "target_id", "id"),
    )

    id: str = Field(primary_key=True)
    target_id: str
    trigger_id: str
    name: str
    type: EventType = Field(sa_type=String)
    event: str | None = Field(default=None, sa_type=Prose)
    at: datetime
    state: DeliveryState = Field(sa_type=String)
    reason: str | None = Field(default=None, sa_type=Prose)
    run_id: str | None = None
    repeats: int = 0
    replay_of: str | None = None
    payload: JsonValue = document(JsonValue, nullable=True)
    changed_at_ns: list[int] = document(list[int], list)
    # It may have its run already, so no later change may join it.
    is_offered: bool = False


class MarkRow(Table, table=True):
    """Something by which a delivery is known if it comes again."""

    __tablename__ = "scheduler_marks"

    mark: str = Field(primary_key=True)
    delivery_id: str
    until: datetime = Field(index=True)
