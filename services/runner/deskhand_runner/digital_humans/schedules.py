"""Keeps the scheduler told of what each Digital Human is due for."""

import logging
import time
from datetime import UTC, datetime, timedelta
from itertools import islice, pairwise

from sqlmodel import Session, col, delete, select

from deskhand_contracts.client import ServiceError, Unreachable
from deskhand_contracts.scheduler import Schedule, SchedulerClient, Schedules
from deskhand_dhp.spec import Spec
from deskhand_dhp.timing import cron_times, parse_interval
from deskhand_runner.digital_humans import effective
from deskhand_runner.tables import DigitalHumanRow, ScheduleUpdateRow
from deskhand_service.database import Database
from deskhand_service.errors import Invalid

log = logging.getLogger(__name__)


def check_frequency(spec: Spec, schedules: list[Schedule]) -> None:
    """A package's `frequency` bounds what the owner may choose."""
    bounds = [s.frequency for s in spec.subscriptions if s.frequency and s.source.type == "schedule"]
    authors = {subscription.source.config.cron for subscription in spec.subscriptions} - {None}
    for schedule in schedules:
        gap = _shortest_gap(schedule)
        fits = (
            (not b.min or gap >= parse_interval(b.min)) and (not b.max or gap <= parse_interval(b.max)) for b in bounds
        )
        if bounds and schedule.cron not in authors and not any(fits):
            allowed = f"from {bounds[0].min or '10s'} to {bounds[0].max or 'any length'}"
            raise Invalid(f"'{schedule}' is outside this package's frequency, which is {allowed}.")


def announce(session: Session, row: DigitalHumanRow) -> None:
    """Call in the transaction that changed the schedules or the pause, and `deliver` after it."""
    # Going by the time as well, it still rises after this database is restored from a backup.
    row.schedule_revision = max(row.schedule_revision + 1, time.time_ns() // 1000)
    schedules = Schedules(revision=row.schedule_revision, schedules=[] if row.paused else effective.schedules(row))
    session.add(ScheduleUpdateRow(target=row.id, revision=schedules.revision, schedules=schedules))


def announce_all(session: Session) -> None:
    """At each start, in case the scheduler has lost its data or has other data."""
    for row in session.exec(select(DigitalHumanRow).order_by(col(DigitalHumanRow.id)).with_for_update()).all():
        if effective.schedules(row):
            announce(session, row)


async def deliver(database: Database, scheduler: SchedulerClient) -> None:
    """What cannot be delivered now stays in the outbox, for the housekeeper."""
    waiting = select(ScheduleUpdateRow).order_by(col(ScheduleUpdateRow.revision))
    for update in await database.read(lambda session: session.exec(waiting).all()):
        try:
            await scheduler.set_schedules(update.target, update.schedules)
        except (Unreachable, ServiceError) as error:
            log.warning("A schedule change waits: %s", error)
            return
        await database.write(_confirm, update)


def _confirm(session: Session, update: ScheduleUpdateRow) -> None:
    target, revision = col(ScheduleUpdateRow.target), col(ScheduleUpdateRow.revision)
    session.exec(delete(ScheduleUpdateRow).where(target == update.target, revision <= update.revision))


def _shortest_gap(schedule: Schedule) -> timedelta:
    if schedule.every:
        return parse_interval(schedule.every)
    times = islice(cron_times(schedule.cron or "", datetime(2026, 1, 1, tzinfo=UTC)), 100)
    return min((later - earlier for earlier, later in pairwise(times)), default=timedelta.max)
