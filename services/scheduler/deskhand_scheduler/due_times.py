"""When a schedule is next due. No I/O."""

from collections.abc import Iterator
from datetime import UTC, datetime, time
from zoneinfo import ZoneInfo

from deskhand_contracts.scheduler import Schedule
from deskhand_dhp.timing import cron_times, parse_interval
from deskhand_sentences.catalogue import Say
from deskhand_service.working_days import is_working_day, lacks_make_up_days

# Enough for any real calendar, and an end for a cron expression that only names days off.
_MAX_DAYS_OFF = 2_000


def next_due(schedule: Schedule, zone: ZoneInfo, after: datetime, last_due: datetime | None = None) -> datetime | None:
    """The first due time later than `after`. An interval keeps the beat of `last_due`."""
    beat, zone = last_due or after, ZoneInfo(schedule.timezone) if schedule.timezone else zone
    for _ in range(_MAX_DAYS_OFF):
        due = _next_tick(schedule, zone, after, beat)
        if (
            due is None
            or not schedule.workday_calendar
            or is_working_day(due.astimezone(zone).date(), schedule.country)
        ):
            return due
        after = datetime.combine(due.astimezone(zone).date(), time.max, zone).astimezone(UTC)
    return None


def upcoming(schedule: Schedule, zone: ZoneInfo, due: datetime | None) -> Iterator[datetime]:
    while due:
        yield due
        due = next_due(schedule, zone, due, due)


def calendar_warning(country: str | None, year: int) -> str | None:
    return Say.NO_MAKE_UP_DAYS(year=year) if lacks_make_up_days(country, year) else None


def _next_tick(schedule: Schedule, zone: ZoneInfo, after: datetime, beat: datetime) -> datetime | None:
    if schedule.every:
        interval = parse_interval(schedule.every)
        return beat + interval * ((after - beat) // interval + 1)
    # In the hour that clocks repeat, cronsim can name the first 01:30 when asked during the second 01:10.
    ticks = (tick.astimezone(UTC) for tick in cron_times(schedule.cron or "", after.astimezone(zone)))
    return next((tick for tick in ticks if tick > after), None)
