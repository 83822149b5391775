"""Offers each target's oldest delivery to the runner, which starts one run for it however often it is offered."""

import logging
from contextlib import suppress
from datetime import datetime, timedelta

from sqlmodel import Session, col, delete, func, or_, select

from deskhand_contracts.client import ServiceError, Unreachable
from deskhand_contracts.scheduler import Handover, Trouble, Uptake
from deskhand_scheduler.context import Scheduler
from deskhand_scheduler.events import queue
from deskhand_scheduler.tables import DeliveryRow, SourceRow, TargetRow

log = logging.getLogger(__name__)

# The runner says when a run ends or a setting changes. This is for the rest, such as a new day's budget.
ASK_AGAIN_AFTER = timedelta(minutes=1)
RETRY_AFTER = timedelta(seconds=2)


async def make_rounds(scheduler: Scheduler) -> datetime | None:
    database = scheduler.database
    try:
        for id, trouble in await database.read(_troubles):
            with suppress(ServiceError):  # It is told again next time, and holds up no delivery.
                await scheduler.runner.tell_of(id, trouble)
                await database.write(_told, id, trouble)
        heads = await database.read(_heads, scheduler.clock.now())
        for id, revision in heads:
            if handover := await database.write(_handover, id):
                uptake = await _offer(scheduler, handover)
                await database.write(_note, handover, uptake, revision, scheduler.clock.now())
    except Unreachable as silence:
        log.warning("%s", silence)
        return scheduler.clock.now() + RETRY_AFTER
    return scheduler.clock.now() if heads else None


async def _offer(scheduler: Scheduler, handover: Handover) -> Uptake:
    try:
        return await scheduler.runner.hand_over(handover)
    except ServiceError as error:
        return Uptake(state="waiting", reason=f"The runner did not take it: {error}")


def _heads(session: Session, now: datetime) -> list[tuple[str, int]]:
    """For each target that may be free: its oldest delivery, and its revision."""
    oldest = select(func.min(DeliveryRow.id), TargetRow.revision).where(
        DeliveryRow.state == "waiting",
        DeliveryRow.target_id == TargetRow.id,
        or_(col(TargetRow.retry_at).is_(None), col(TargetRow.retry_at) <= now),
    )
    return sorted((id, revision) for id, revision in session.exec(oldest.group_by(TargetRow.id)))


def _handover(session: Session, id: str) -> Handover | None:
    if session.get(DeliveryRow, id) is None or (row := queue.get(session, id, lock=True)).state != "waiting":
        return None
    row.is_offered = True
    return Handover(delivery=queue.detail(session, row), changed_at_ns=row.changed_at_ns)


def _note(session: Session, handover: Handover, uptake: Uptake, revision: int, now: datetime) -> None:
    target = session.get_one(TargetRow, handover.delivery.target_id, with_for_update=True)
    row = session.get(DeliveryRow, handover.delivery.id)
    target.waits_because = uptake.reason if uptake.state == "waiting" else None
    if uptake.state == "gone":
        session.exec(delete(DeliveryRow).where(col(DeliveryRow.target_id) == target.id))
    elif uptake.state == "waiting":
        # A newer revision may have said that it is free again, while this answer was on its way.
        target.retry_at = now + ASK_AGAIN_AFTER if target.revision == revision else None
        if row:
            row.is_offered = False
    elif row:
        row.state, row.reason, row.run_id = uptake.state, uptake.reason, uptake.run_id


def _troubles(session: Session) -> list[tuple[str, Trouble]]:
    rows = session.exec(select(SourceRow).where(col(SourceRow.trouble).is_not(None)))
    return [(row.id, row.trouble) for row in rows if row.trouble]


def _told(session: Session, id: str, trouble: Trouble) -> None:
    if (row := session.get(SourceRow, id, with_for_update=True)) and row.trouble == trouble:
        row.trouble = None
