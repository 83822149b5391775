"""Brings back the times that were counted from a clock that was ahead. Otherwise all would wait for that day."""

from datetime import datetime
from zoneinfo import ZoneInfo

from sqlmodel import Session, col, select, update

from deskhand_dhp.timing import parse_interval
from deskhand_scheduler.context import Scheduler
from deskhand_scheduler.due_times import next_due
from deskhand_scheduler.tables import DeliveryRow, MarkRow, ScheduleRow, SourceRow, TargetRow


class ClockWatch:
    def __init__(self, scheduler: Scheduler) -> None:
        self._scheduler = scheduler
        self._last_seen: datetime | None = None

    async def check(self, now: datetime) -> None:
        """The first check mends too, since the clock may have been set back while the service was down."""
        if self._last_seen is None or now < self._last_seen:
            await self._scheduler.database.write(_bring_back, self._scheduler.zone, now)
            self._scheduler.watcher.wake()
            self._scheduler.dispatcher.wake()
        self._last_seen = now


def _bring_back(session: Session, zone: ZoneInfo, now: datetime) -> None:
    session.exec(update(TargetRow).where(col(TargetRow.retry_at) > now).values(retry_at=None))
    # A schedule keeps its beat, so the runner knows a due time that it has run already.
    for row in session.exec(select(ScheduleRow).where(col(ScheduleRow.due_at) > now).order_by(col(ScheduleRow.id))):
        row.due_at = next_due(row.schedule, zone, now, row.due_at)
    for source in session.exec(select(SourceRow).where(col(SourceRow.due_at) > now)):
        if source.due_at and source.due_at > now + parse_interval(source.source.every or ""):
            source.due_at = now
    for delivery in session.exec(select(DeliveryRow).where(col(DeliveryRow.at) > now)).all():
        for mark in session.exec(select(MarkRow).filter_by(delivery_id=delivery.id)):
            mark.until -= delivery.at - now
        delivery.at = now
