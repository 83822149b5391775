from datetime import UTC, date, datetime, timedelta
from itertools import islice
from zoneinfo import ZoneInfo

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from pydantic import ValidationError

from deskhand_contracts.scheduler import Schedule
from deskhand_scheduler.due_times import calendar_warning, next_due, upcoming
from deskhand_service.working_days import is_working_day

NEW_YORK, SHANGHAI = ZoneInfo("America/New_York"), ZoneInfo("Asia/Shanghai")


def times(zone, start, count, **schedule):
    schedule = Schedule(**schedule)
    first = next_due(schedule, zone, datetime.fromisoformat(start).replace(tzinfo=zone).astimezone(UTC))
    return [f"{due.astimezone(zone):%m-%d %H:%M}" for due in islice(upcoming(schedule, zone, first), count)]


def test_a_time_that_the_clocks_skip_or_repeat_runs_once():
    assert times(NEW_YORK, "2027-03-13 12:00", 2, cron="30 2 * * *") == ["03-14 03:00", "03-15 02:30"]
    assert times(NEW_YORK, "2027-11-06 12:00", 2, cron="30 1 * * *") == ["11-07 01:30", "11-08 01:30"]


def test_a_restart_in_the_repeated_hour_does_not_run_it_again():
    second_0110 = datetime(2027, 11, 7, 6, 10, tzinfo=UTC)
    assert next_due(Schedule(cron="30 1 * * *"), NEW_YORK, second_0110) == datetime(2027, 11, 8, 6, 30, tzinfo=UTC)


@pytest.mark.parametrize("cron", ["@daily", "0 0 * * ?", "0 0 0 * * *"])
def test_other_ways_to_write_cron(cron):
    assert times(SHANGHAI, "2027-01-04 08:00", 1, cron=cron) == ["01-05 00:00"]


def test_working_days_skip_the_national_holiday_and_include_the_make_up_saturday():
    due = times(SHANGHAI, "2026-09-30 08:00", 5, cron="0 9 * * *", workday_calendar=True)
    assert due == ["09-30 09:00", "10-08 09:00", "10-09 09:00", "10-10 09:00", "10-12 09:00"]
    assert times(SHANGHAI, "2026-09-30 23:40", 1, every="30m", workday_calendar=True) == ["10-08 00:10"]


def test_a_year_without_data_is_warned_about():
    assert calendar_warning(None, 2026) is None
    assert "2040" in calendar_warning(None, 2040)
    assert not is_working_day(date(2040, 10, 1))


@given(
    st.sampled_from([{"every": "10s"}, {"every": "7h"}, {"cron": "*/20 * * * *"}, {"cron": "30 1,2 * * *"}]),
    st.sampled_from([datetime(2027, 3, 14, tzinfo=UTC), datetime(2027, 11, 7, tzinfo=UTC)]),
    st.integers(0, 12 * 3600),
)
def test_a_late_look_finds_the_same_due_times_as_a_punctual_one(written, start, late):
    schedule, now = Schedule(**written), start + timedelta(seconds=late)
    first = next_due(schedule, NEW_YORK, start)
    punctual = next(due for due in upcoming(schedule, NEW_YORK, first) if due > now)
    assert next_due(schedule, NEW_YORK, now, first) == punctual


SHANGHAI, MONDAY = ZoneInfo("Asia/Shanghai"), datetime(2027, 1, 4, tzinfo=UTC)
_FIELD = st.text("0123456789*/,-#L?W", min_size=1, max_size=5) | st.sampled_from(["*", "MON", "feb", "31", "@daily"])


@given(st.lists(_FIELD, min_size=1, max_size=7).map(" ".join), st.sampled_from(["cron", "every"]), st.booleans())
@example("0 0 31 2 *", "cron", True)
@example("9" * 400 + "d", "every", True)
def test_any_text_is_refused_or_is_a_schedule_that_can_be_asked(text, kind, on_working_days):
    try:
        schedule = Schedule(**{kind: text}, workday_calendar=on_working_days)
    except ValidationError as refusal:
        assert refusal.errors()[0]["msg"]
    else:
        assert (due := next_due(schedule, SHANGHAI, MONDAY)) is None or due > MONDAY


@given(st.integers(0, 59), st.integers(0, 23), st.integers(1, 28))
def test_a_valid_schedule_is_next_due_at_its_own_time_within_a_month(minute, hour, day):
    due = next_due(Schedule(cron=f"{minute} {hour} {day} * *"), SHANGHAI, MONDAY)
    assert MONDAY < due <= MONDAY + timedelta(days=31)
    assert f"{due.astimezone(SHANGHAI):%d %H:%M}" == f"{day:02} {hour:02}:{minute:02}"


def test_a_country_has_its_own_weekend():
    friday, sunday = date(2027, 1, 8), date(2027, 1, 10)
    assert [is_working_day(day, "EG") for day in (friday, sunday)] == [False, True]
    assert [is_working_day(day, "DE") for day in (friday, sunday)] == [True, False]
