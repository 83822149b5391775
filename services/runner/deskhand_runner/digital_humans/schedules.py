"""A Digital Human's schedules."""

from datetime import UTC, datetime, timedelta
from itertools import islice, pairwise

from sqlmodel import Session, col, select

from deskhand_contracts.scheduler import Schedule
from deskhand_dhp.spec import Frequency, Spec
from deskhand_dhp.timing import cron_times, parse_interval
from deskhand_runner.db.tables import DigitalHumanRow
from deskhand_runner.digital_humans import effective, schedule_outbox
from deskhand_runner.digital_humans.triggers.queries import triggers_of
from deskhand_service.errors import Invalid
from deskhand_service.working_days import countries


def check_frequency(spec: Spec, schedules: list[Schedule]) -> None:
    """A package's `frequency` bounds what the owner may choose."""
    bounds = [s.frequency for s in spec.subscriptions if s.frequency and s.source.type == "schedule"]
    authors = {subscription.source.config.cron for subscription in spec.subscriptions} - {None}
    for schedule in schedules:
        if schedule.country and schedule.country not in countries():
            raise Invalid(f"The working days of '{schedule.country}' are not known. Give a country's code, such as DE.")
        if bounds and schedule.cron not in authors:
            check_within(bounds, schedule)


def check_within(bounds: list[Frequency], schedule: Schedule) -> None:
    gap = _shortest_gap(schedule)
    if not any(
        (not b.min or gap >= parse_interval(b.min)) and (not b.max or gap <= parse_interval(b.max)) for b in bounds
    ):
        allowed = f"from {bounds[0].min or '10s'} to {bounds[0].max or 'any length'}"
        raise Invalid(f"'{schedule}' is outside this package's frequency, which is {allowed}.")


def sync_schedules(session: Session, row: DigitalHumanRow) -> None:
    schedule_outbox.put(session, row, [] if row.paused else effective.schedules(row))


def sync_schedules_if_listening(session: Session, row: DigitalHumanRow) -> None:
    """Its triggers may have changed, or it may have become free for a delivery that waits."""
    if triggers_of(session, row.id):
        sync_schedules(session, row)


def sync_all_schedules(session: Session) -> None:
    """At each start, in case the scheduler has lost its data or has other data."""
    for row in session.exec(select(DigitalHumanRow).order_by(col(DigitalHumanRow.id)).with_for_update()).all():
        if effective.schedules(row) or triggers_of(session, row.id):
            sync_schedules(session, row)


def _shortest_gap(schedule: Schedule) -> timedelta:
    if schedule.every:
        return parse_interval(schedule.every)
    times = islice(cron_times(schedule.cron or "", datetime(2026, 1, 1, tzinfo=UTC)), 100)
    return min((later - earlier for earlier, later in pairwise(times)), default=timedelta.max)
