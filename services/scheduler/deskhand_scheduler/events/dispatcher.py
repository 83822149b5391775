"""Offers each target's oldest delivery to the runner, which starts one run for it however often it is offered."""

import logging
from contextlib import suppress
from datetime import datetime, timedelta

from sqlmodel import Session, col, delete, func, or_, select

from deskhand_contracts.client import ServiceError, Unreachable
from deskhand_contracts.scheduler import DeliveryOffer, OfferResult, SourceError
from deskhand_scheduler.context import Scheduler
from deskhand_scheduler.events import queue
from deskhand_scheduler.tables import DeliveryRow, SourceRow, TargetRow

log = logging.getLogger(__name__)

# The runner says when a run ends or a setting changes. This is for the rest, such as a new day's budget.
ASK_AGAIN_AFTER = timedelta(minutes=1)
RETRY_AFTER = timedelta(seconds=2)


async def offer_deliveries(scheduler: Scheduler) -> datetime | None:
    database = scheduler.database
    try:
        for id, error in await database.read(_errors):
            with suppress(ServiceError):  # It is told again next time, and holds up no delivery.
                await scheduler.runner.tell_of(id, error)
                await database.write(_told, id, error)
        heads = await database.read(_heads, scheduler.clock.now())
        for id, revision in heads:
            if offer := await database.write(_next_offer, id):
                result = await _offer(scheduler, offer)
                await database.write(_note, offer, result, revision, scheduler.clock.now())
    except Unreachable as silence:
        log.warning("%s", silence)
        return scheduler.clock.now() + RETRY_AFTER
    return scheduler.clock.now() if heads else None


async def _offer(scheduler: Scheduler, offer: DeliveryOffer) -> OfferResult:
    try:
        return await scheduler.runner.offer_delivery(offer)
    except ServiceError as error:
        return OfferResult(state="waiting", reason=f"The runner did not take it: {error}")


def _heads(session: Session, now: datetime) -> list[tuple[str, int]]:
    """For each target that may be free: its oldest delivery, and its revision."""
    oldest = select(func.min(DeliveryRow.id), TargetRow.revision).where(
        DeliveryRow.state == "waiting",
        DeliveryRow.target_id == TargetRow.id,
        or_(col(TargetRow.retry_at).is_(None), col(TargetRow.retry_at) <= now),
    )
    return sorted((id, revision) for id, revision in session.exec(oldest.group_by(TargetRow.id)))


def _next_offer(session: Session, id: str) -> DeliveryOffer | None:
    if session.get(DeliveryRow, id) is None or (row := queue.get(session, id, lock=True)).state != "waiting":
        return None
    row.is_offered = True
    return DeliveryOffer(delivery=queue.detail(session, row), changed_at_ns=row.changed_at_ns)


def _note(session: Session, offer: DeliveryOffer, result: OfferResult, revision: int, now: datetime) -> None:
    target = session.get_one(TargetRow, offer.delivery.target_id, with_for_update=True)
    row = session.get(DeliveryRow, offer.delivery.id)
    target.waits_because = result.reason if result.state == "waiting" else None
    if result.state == "gone":
        session.exec(delete(DeliveryRow).where(col(DeliveryRow.target_id) == target.id))
    elif result.state == "waiting":
        # A newer revision may have said that it is free again, while this answer was on its way.
        target.retry_at = now + ASK_AGAIN_AFTER if target.revision == revision else None
        if row:
            row.is_offered = False
    elif row:
        row.state, row.reason, row.run_id = result.state, result.reason, result.run_id


def _errors(session: Session) -> list[tuple[str, SourceError]]:
    rows = session.exec(select(SourceRow).where(col(SourceRow.unreported_error).is_not(None)))
    return [(row.id, row.unreported_error) for row in rows if row.unreported_error]


def _told(session: Session, id: str, error: SourceError) -> None:
    if (row := session.get(SourceRow, id, with_for_update=True)) and row.unreported_error == error:
        row.unreported_error = None
