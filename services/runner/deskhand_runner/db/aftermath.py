"""What a transaction leaves to be done once it has committed. Maintenance makes good whatever a crash cuts off."""

from dataclasses import dataclass, field

from sqlmodel import Session

from deskhand_contracts.runs import Status
from deskhand_runner.db.tables import RunRow, TeamRunRow


@dataclass
class Aftermath:
    moved: set[str] = field(default_factory=set)
    """The runs whose status has changed."""
    has_queued: bool = False
    changed_schedules: set[str] = field(default_factory=set)
    """The targets that the scheduler is to be told of."""
    has_notified: bool = False
    held_no_work: list[str] = field(default_factory=list)
    """The runs whose staged files are to be applied. That alone is done just before the commit."""


def aftermath(session: Session) -> Aftermath:
    found: Aftermath = session.info.setdefault(Aftermath, Aftermath())
    return found


def set_status(session: Session, run: RunRow | TeamRunRow, status: Status, reason: str | None = None) -> None:
    if run.status != status:
        aftermath(session).moved.add(run.id)
    aftermath(session).has_queued |= status == Status.QUEUED
    run.status, run.reason = status, reason
