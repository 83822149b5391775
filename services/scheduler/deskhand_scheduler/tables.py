"""The scheduler's tables."""

from datetime import datetime

from sqlalchemy import BigInteger
from sqlalchemy.orm import registry
from sqlmodel import Field, SQLModel

from deskhand_contracts.scheduler import Schedule
from deskhand_service.columns import document


class Table(SQLModel, registry=registry()):
    pass


class TargetRow(Table, table=True):
    """Something that is run. The revision keeps a late, older update from undoing a newer one."""

    __tablename__ = "scheduler_targets"

    id: str = Field(primary_key=True)
    revision: int = Field(sa_type=BigInteger)


class ScheduleRow(Table, table=True):
    __tablename__ = "scheduler_schedules"

    id: str = Field(primary_key=True)
    target: str = Field(index=True)
    schedule: Schedule = document(Schedule)
    timezone: str
    due_at: datetime | None = Field(index=True)


class FiringRow(Table, table=True):
    """The outbox: a due time that the runner has not confirmed yet."""

    __tablename__ = "scheduler_firings"

    id: str = Field(primary_key=True)
    target: str = Field(index=True)
    schedule: Schedule = document(Schedule)
    due_at: datetime
