"""Which days are worked in a country. `holidays` is slow to import, and few schedules need it."""

from datetime import date
from functools import cache, lru_cache
from typing import Any

CHINA = "CN"


@cache
def countries() -> list[str]:
    from holidays.registry import COUNTRIES

    return sorted(codes[1] for codes in COUNTRIES.values())


def is_working_day(day: date, country: str | None = None) -> bool:
    """Weekends differ, and some countries work a weekend day to make up for a holiday."""
    return (country or CHINA) in countries() and bool(_calendar(country or CHINA, day.year).is_working_day(day))


def lacks_make_up_days(country: str | None, year: int) -> bool:
    """China announces them only late in the year before."""
    return (country or CHINA) == CHINA and all(day.year != year for day in _calendar(CHINA, year).weekend_workdays)


@lru_cache(maxsize=64)
def _calendar(country: str, year: int) -> Any:
    import holidays

    # The make-up days of a New Year may fall in December.
    return holidays.country_holidays(country, years=(year, year + 1), expand=False)
