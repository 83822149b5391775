"""The runner's tables."""

from deskhand_runner.tables.base import Table
from deskhand_runner.tables.connections import ChannelRow, NotificationRow, OwnWriteRow, SendingRow, TriggerRow
from deskhand_runner.tables.conversations import ConversationMessageRow, ConversationRow, Plan, ProposalRow
from deskhand_runner.tables.digital_humans import (
    AddonRow,
    DigitalHumanRow,
    EarlierPackage,
    MemoryRow,
    SkillCopy,
    SpendingRow,
    TallyRow,
    WorkspaceRow,
    WriteRow,
)
from deskhand_runner.tables.peers import DeedRow, HostRow, InviteRow, ParcelRow, PeerRow, RemoteSeatRow, WantedFileRow
from deskhand_runner.tables.runs import EventRow, QuestionRow, RunRow, ScreenshotRow, Setup, SetupRow
from deskhand_runner.tables.server import AuditRow, PreferenceRow, ReceiptRow, ScheduleUpdateRow, TokenRow
from deskhand_runner.tables.teams import (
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

__all__ = [
    "AddonRow",
    "AuditRow",
    "ChannelRow",
    "CheckRow",
    "ConversationMessageRow",
    "ConversationRow",
    "DeedRow",
    "DeletedPartRow",
    "DigitalHumanRow",
    "EarlierPackage",
    "EventRow",
    "HostRow",
    "InviteRow",
    "MemberRow",
    "MemoryRow",
    "MessageRow",
    "NotificationRow",
    "OutputRow",
    "OwnWriteRow",
    "ParcelRow",
    "PeerRow",
    "Plan",
    "PreferenceRow",
    "ProposalRow",
    "QuestionRow",
    "ReceiptRow",
    "RemoteSeatRow",
    "RunRow",
    "ScheduleUpdateRow",
    "ScreenshotRow",
    "SendingRow",
    "Setup",
    "SetupRow",
    "SkillCopy",
    "SpendingRow",
    "Table",
    "TallyRow",
    "TaskRow",
    "TeamFileRow",
    "TeamRow",
    "TeamRunRow",
    "TokenRow",
    "TriggerRow",
    "WantedFileRow",
    "WorkspaceRow",
    "WriteRow",
]
