"""Teams, and what goes with each of their runs.

A row's `through` is that of the part which wrote it, and passes to whoever reads it.
"""

from datetime import date, datetime

from sqlalchemy import BigInteger, Index, String
from sqlmodel import Field

from deskhand_contracts.boards import Check, MessageKind, Output, Seat, Task
from deskhand_contracts.events import Ended
from deskhand_contracts.peers import OthersMay
from deskhand_contracts.runs import Trigger, Usage
from deskhand_contracts.scheduler import Schedule
from deskhand_contracts.teams import Coordination, Escalation, TeamBudget, TeamLimits
from deskhand_contracts.writes import Write
from deskhand_runner.db.tables.base import Table, serial
from deskhand_service.columns import CodedRow, Prose, document


class TeamRow(Table, table=True):
    __tablename__ = "runner_teams"

    id: str = Field(primary_key=True)
    workspace_id: str = Field(foreign_key="runner_workspaces.id", index=True)
    name: str
    goal: str = Field(sa_type=Prose)
    created_at: datetime
    # Set once it is dissolved. Only its runs are then left to read.
    archived_at: datetime | None = None
    lead_id: str = ""
    is_kept: bool = True
    # Another Deskhand keeps the team, and this is a replica.
    is_joined: bool = False
    # Of a replica in the archive, whose runs come back if this computer joins the team again.
    id_at_the_host: str | None = None
    mode: Coordination = Field(sa_type=String)
    escalation: Escalation = Field(sa_type=String)
    scheduled: bool
    schedule: Schedule = document(Schedule)
    schedule_revision: int = Field(default=0, sa_type=BigInteger)
    budget: TeamBudget = document(TeamBudget)
    deadline_hours: float


class MemberRow(Table, table=True):
    __tablename__ = "runner_members"

    id: str = Field(primary_key=True)
    team_id: str = Field(foreign_key="runner_teams.id", ondelete="CASCADE", index=True)
    # Null if it is on another computer.
    digital_human_id: str | None = Field(foreign_key="runner_digital_humans.id", ondelete="CASCADE", index=True)
    name: str
    duty: str = Field(sa_type=Prose)
    # Null is the lead, whoever that is.
    reports_to: str | None = None
    accepts_checks: bool
    others_may: OthersMay = Field(default="read", sa_type=String)

    # The rest is for one on another computer. Only a host knows peers.
    peer_id: str | None = None
    computer: str | None = None
    is_online: bool = True
    suggested_duty: str = Field(default="", sa_type=Prose)


class TeamRunRow(Table, CodedRow, table=True):
    __tablename__ = "runner_team_runs"
    __table_args__ = (Index("ix_runner_team_runs_newest", "team_id", "id"),)

    id: str = Field(primary_key=True)
    team_id: str = Field(foreign_key="runner_teams.id", ondelete="CASCADE")
    lead_id: str
    # Set for a collaboration, in which this conversation takes the lead's place.
    conversation_id: str | None = Field(
        default=None, foreign_key="runner_conversations.id", ondelete="SET NULL", index=True
    )
    status: str = Field(index=True)
    reason: str | None = Field(default=None, sa_type=Prose)
    report: str = Field(default="", sa_type=Prose)
    trigger: Trigger = document(Trigger)
    usage: Usage = document(Usage, Usage)
    created_at: datetime
    day: date
    ended_at: datetime | None = None
    skipped_ticks: int = 0

    limits: TeamLimits = document(TeamLimits)
    deadline_at: datetime
    messages_sent: int = 0
    was_nudged: bool = False
    # On any computer. It is known once the run has ended.
    has_held_work: bool = False
    # Set when its members are stopped. It becomes the status once they are settled.
    ending: Ended | None = document(Ended, nullable=True)


class DeletedPartRow(Table, table=True):
    """What a team's run keeps of a member whose Digital Human has been deleted."""

    __tablename__ = "runner_deleted_parts"

    id: str = Field(primary_key=True)
    run_id: str = Field(foreign_key="runner_team_runs.id", ondelete="CASCADE", index=True)
    participant: Seat = document(Seat)
    writes: list[Write] = document(list[Write])
    account: str = Field(sa_type=Prose)


class MessageRow(Table, CodedRow, table=True):
    """Mail is posted under its team's lock, so the ids are in the order of the commits."""

    __tablename__ = "runner_messages"
    __table_args__ = (
        Index("ix_runner_messages_newest", "run_id", "id"),
        Index("ix_runner_messages_inbox", "run_id", "recipient_id", "delivered_at", "id"),
    )

    id: int = serial()
    run_id: str = Field(foreign_key="runner_team_runs.id", ondelete="CASCADE")
    at: datetime
    kind: MessageKind = Field(sa_type=String)
    sender_id: str | None = None
    sender: str | None = None
    recipient_id: str | None = None
    recipient: str | None = None
    text: str = Field(sa_type=Prose)
    # Its place in a chain of replies between members.
    chain: int = 0
    through: list[str] = document(list[str], list)
    check_id: str | None = None
    id_at_the_host: int | None = Field(default=None, sa_type=BigInteger)
    delivered_at: datetime | None = None


class TaskRow(Table, table=True):
    __tablename__ = "runner_tasks"

    id: str = Field(primary_key=True)
    run_id: str = Field(foreign_key="runner_team_runs.id", ondelete="CASCADE", index=True)
    task: Task = document(Task)
    through: list[str] = document(list[str], list)


class OutputRow(Table, table=True):
    __tablename__ = "runner_outputs"

    id: str = Field(primary_key=True)
    run_id: str = Field(foreign_key="runner_team_runs.id", ondelete="CASCADE", index=True)
    output: Output = document(Output)
    through: list[str] = document(list[str], list)


class TeamFileRow(Table, table=True):
    __tablename__ = "runner_team_files"

    run_id: str = Field(primary_key=True, foreign_key="runner_team_runs.id", ondelete="CASCADE")
    digest: str = Field(primary_key=True)
    size: int
    data: bytes


class CheckRow(Table, table=True):
    __tablename__ = "runner_checks"

    id: str = Field(primary_key=True)
    run_id: str = Field(foreign_key="runner_team_runs.id", ondelete="CASCADE", index=True)
    check: Check = document(Check)
    schedule_revision: int = Field(default=0, sa_type=BigInteger)
    last_due_at: datetime | None = None
    # That of each of its ticks.
    chain: int = 0
    through: list[str] = document(list[str], list)
    is_active: bool = True
    # The owner stopped it.
    is_forbidden: bool = False
