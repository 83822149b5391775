"""The runner's tables."""

from deskhand_runner.tables.base import Table
from deskhand_runner.tables.digital_humans import (
    DigitalHumanRow,
    EarlierPackage,
    MemoryRow,
    SkillCopy,
    SpendingRow,
    TallyRow,
    WorkspaceRow,
    WriteRow,
)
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
    "AuditRow",
    "CheckRow",
    "DeletedPartRow",
    "DigitalHumanRow",
    "EarlierPackage",
    "EventRow",
    "MemberRow",
    "MemoryRow",
    "MessageRow",
    "OutputRow",
    "PreferenceRow",
    "QuestionRow",
    "ReceiptRow",
    "RunRow",
    "ScheduleUpdateRow",
    "ScreenshotRow",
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
    "WorkspaceRow",
    "WriteRow",
]
