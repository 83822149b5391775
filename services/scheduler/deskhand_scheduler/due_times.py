"""When a schedule is next due. No I/O."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, time
from functools import cache
from zoneinfo import ZoneInfo

from deskhand_contracts.scheduler import Schedule
from deskhand_dhp.timing import cron_times, parse_interval

# Enough for any real calendar, and an end for a cron expression that only names days off.
_MAX_DAYS_OFF = 2_000


def next_due(schedule: Schedule, zone: ZoneInfo, after: datetime, last_due: datetime | None = None) -> datetime | None:
    """The first due time later than `after`. An interval keeps the beat of `last_due`."""
    beat = last_due or after
    for _ in range(_MAX_DAYS_OFF):
        due = _next_tick(schedule, zone, after, beat)
        if due is None or not schedule.workday_calendar or is_working_day(due.astimezone(zone).date()):
            return due
        after = datetime.combine(due.astimezone(zone).date(), time.max, zone).astimezone(UTC)
    return None


def upcoming(schedule: Schedule, zone: ZoneInfo, due: datetime | None) -> Iterator[datetime]:
    while due:
        yield due
        due = next_due(schedule, zone, due, due)


def is_working_day(day: date) -> bool:
    """In mainland China, where some weekends are worked to make up for holidays."""
    days_off, weekends_worked = _calendar(day.year)
    return day in weekends_worked or (day.weekday() < 5 and day not in days_off)


def calendar_warning(year: int) -> str | None:
    if _calendar(year)[1]:
        return None
    return (
        f"The make-up working days of {year} are not known yet, so only weekends and fixed holidays "
        "are skipped. Upgrade the Python package 'holidays' once they are announced."
    )


def _next_tick(schedule: Schedule, zone: ZoneInfo, after: datetime, beat: datetime) -> datetime | None:
    if schedule.every:
        interval = parse_interval(schedule.every)
        return beat + interval * ((after - beat) // interval + 1)
    # In the hour that clocks repeat, cronsim can name the first 01:30 when asked during the second 01:10.
    ticks = (tick.astimezone(UTC) for tick in cron_times(schedule.cron or "", after.astimezone(zone)))
    return next((tick for tick in ticks if tick > after), None)


@cache
def _calendar(year: int) -> tuple[frozenset[date], frozenset[date]]:
    import holidays  # Slow to import, and few schedules need it.

    china = holidays.country_holidays("CN", years=(year, year + 1))
    return frozenset(china), frozenset(day for day in china.weekend_workdays if day.year == year)
