"""The runner's tables."""

# Every import here is an export.
# ruff: noqa: F401
# mypy: implicit-reexport

from deskhand_runner.db.tables.base import Table
from deskhand_runner.db.tables.connections import ChannelRow, NotificationRow, OwnWriteRow, SendingRow, TriggerRow
from deskhand_runner.db.tables.conversations import ConversationMessageRow, ConversationRow, Plan, ProposalRow
from deskhand_runner.db.tables.digital_humans import (
    AddonRow,
    ClaimRow,
    DigitalHumanRow,
    EarlierPackage,
    JudgementRow,
    Learned,
    MemoryRow,
    SkillCopy,
    SpendingRow,
    TallyRow,
    UndecidedRow,
    WorkspaceRow,
    WriteRow,
)
from deskhand_runner.db.tables.peers import (
    GuestEventRow,
    HostEventRow,
    HostRow,
    InviteRow,
    PeerRow,
    RemoteParticipantRow,
    WantedFileRow,
)
from deskhand_runner.db.tables.runs import EventRow, QuestionRow, ReportFileRow, RunRow, ScreenshotRow, Setup, SetupRow
from deskhand_runner.db.tables.server import (
    AuditRow,
    IdempotencyKeyRow,
    PreferenceRow,
    ReplicaRow,
    ScheduleUpdateRow,
    TokenRow,
)
from deskhand_runner.db.tables.teams import (
    CheckRow,
    DeletedPartRow,
    MemberRow,
    MessageRow,
    OutputRow,
    TaskRow,
    TeamFileRow,
    TeamRow,
    TeamRunRow,
)
