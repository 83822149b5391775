"""What comes in by triggers, and goes out by channels."""

from datetime import datetime
from typing import Literal

from sqlalchemy import BigInteger, Index, String
from sqlmodel import Field

from deskhand_contracts.notifications import NotificationKind
from deskhand_contracts.runs import ReportFile
from deskhand_contracts.triggers import EventType, TriggerChange
from deskhand_dhp.spec import ChannelKind
from deskhand_runner.db.tables.base import Table, serial
from deskhand_service.columns import CodedRow, Prose, document


class TriggerRow(Table, table=True):
    __tablename__ = "runner_triggers"

    id: str = Field(primary_key=True)
    # A Digital Human's or a team's.
    target_id: str = Field(index=True)
    type: EventType = Field(sa_type=String)
    name: str
    # If so, its name is that of a subscription of the package.
    is_packaged: bool
    # The owner's values. Each that is null is the package's.
    own: TriggerChange = document(TriggerChange, TriggerChange)
    sealed_secret: str
    # Otherwise it was generated, and gives way to the package's.
    is_secret_chosen: bool = False


class OwnWriteRow(Table, table=True):
    """A time in which a run may have changed a file, or anything under a folder. It is by the file system's clock."""

    __tablename__ = "runner_own_writes"
    __table_args__ = (Index("ix_runner_own_writes_newest", "target_id", "to_ns"),)

    id: int = serial()
    target_id: str
    path: str = Field(sa_type=Prose)
    from_ns: int = Field(sa_type=BigInteger)
    to_ns: int = Field(sa_type=BigInteger)


class ChannelRow(Table, table=True):
    __tablename__ = "runner_channels"

    id: str = Field(primary_key=True)
    name: str = Field(unique=True)
    kind: ChannelKind | Literal["other"] = Field(sa_type=String)
    place: str
    is_default: bool
    sealed_address: str
    sealed_secret: str


class NotificationRow(Table, CodedRow, table=True):
    __tablename__ = "runner_notifications"

    id: str = Field(primary_key=True)
    at: datetime = Field(index=True)
    kind: NotificationKind = Field(sa_type=String)
    subject_id: str
    title: str = Field(sa_type=Prose)
    text: str = Field(sa_type=Prose)
    path: str
    files: list[ReportFile] = document(list[ReportFile], list)
    is_read: bool = Field(index=True)


class SendingRow(Table, table=True):
    """The outbox: one notification, on its way to one channel."""

    __tablename__ = "runner_sendings"

    notification_id: str = Field(primary_key=True, foreign_key="runner_notifications.id", ondelete="CASCADE")
    channel_id: str = Field(primary_key=True, foreign_key="runner_channels.id", ondelete="CASCADE")
    # Null once it is sent or given up.
    due_at: datetime | None = Field(index=True)
    tries: int = 0
    problem: str | None = Field(default=None, sa_type=Prose)
