"""Keeps the scheduler told of what each Digital Human, team and periodic check is started by."""

import logging
import time
from collections.abc import Sequence

from sqlmodel import Session, col, delete, or_, select

from deskhand_contracts.client import ServiceError, Unreachable
from deskhand_contracts.scheduler import Schedule, SchedulerClient, Schedules
from deskhand_runner.db.signals import Signal
from deskhand_runner.db.tables import CheckRow, DigitalHumanRow, ScheduleUpdateRow, TeamRow
from deskhand_runner.digital_humans.triggers.sources import sources_of
from deskhand_runner.platform.context import Context
from deskhand_service.database import emit

log = logging.getLogger(__name__)

BATCH = 100


def put(session: Session, target: DigitalHumanRow | TeamRow | CheckRow, schedules: list[Schedule]) -> None:
    """Call in the transaction that changed them."""
    # Going by the time as well, it still rises after this database is restored from a backup.
    revision = target.schedule_revision = max(target.schedule_revision + 1, time.time_ns() // 1000)
    update = Schedules(revision=revision, schedules=schedules)
    session.add(ScheduleUpdateRow(target=target.id, revision=revision, schedules=update))
    emit(session, Signal.SCHEDULES, target.id)


async def deliver(context: Context, scheduler: SchedulerClient, only_of: Sequence[str] = ()) -> None:
    """What cannot be delivered now waits in the outbox. Triggers hold secrets, so they are added last."""
    waiting = select(ScheduleUpdateRow).order_by(col(ScheduleUpdateRow.revision)).limit(BATCH)
    waiting = waiting.where(col(ScheduleUpdateRow.target).in_(only_of)) if only_of else waiting

    def latest(session: Session) -> dict[str, Schedules]:
        updates = {row.target: row.schedules for row in session.exec(waiting)}
        for id, update in updates.items():
            update.sources = sources_of(session, context, id)
        return updates

    while updates := await context.db.read(latest):
        try:
            await scheduler.set_schedules(updates)
        except (Unreachable, ServiceError) as error:
            log.warning("A schedule change waits: %s", error)
            return
        await context.db.write(_confirm, updates)


def _confirm(session: Session, updates: dict[str, Schedules]) -> None:
    target, revision = col(ScheduleUpdateRow.target), col(ScheduleUpdateRow.revision)
    delivered = ((target == id) & (revision <= update.revision) for id, update in updates.items())
    session.exec(delete(ScheduleUpdateRow).where(or_(*delivered)))
