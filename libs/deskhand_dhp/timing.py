"""Intervals and cron expressions."""

import re
from datetime import UTC, datetime, timedelta
from typing import Annotated

from cronsim import CronSim, CronSimError
from pydantic import AfterValidator

from deskhand_dhp.fields import Text

SHORTEST = timedelta(seconds=10)
LONGEST = timedelta(days=3650)

_INTERVAL = re.compile(r"([0-9]{1,10})\s*([smhd])")
_UNIT_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}


def parse_interval(text: str, shortest: timedelta = SHORTEST) -> timedelta:
    match = _INTERVAL.fullmatch(text.strip())
    if not match:
        raise ValueError(f"'{text}' is not an interval: write a number and s, m, h or d, such as 30m")
    seconds = int(match[1]) * _UNIT_SECONDS[match[2]]
    if not shortest.total_seconds() <= seconds <= LONGEST.total_seconds():
        raise ValueError(f"'{text}' is out of range: an interval is from {shortest.seconds}s to {LONGEST.days}d")
    return timedelta(seconds=seconds)


def cron_times(text: str, after: datetime) -> CronSim:
    """The times that a cron expression names, in the zone of `after`."""
    expression = _NICKNAMES.get(text.strip().lower(), text).replace("?", "*")
    try:
        return CronSim(expression, after)
    except (CronSimError, ValueError) as error:
        raise ValueError(
            f"'{text}' is not a cron expression ({str(error).lower()}): write minute, hour, day, month "
            "and weekday, such as '0 9 * * 1-5'"
        ) from None


def _interval(text: str) -> str:
    parse_interval(text)
    return text.strip()


def _pause(text: str) -> str:
    parse_interval(text := "0s" if text.strip() == "0" else text.strip(), shortest=timedelta(0))
    return text


def _cron(text: str) -> str:
    if next(cron_times(text, datetime(2026, 1, 1, tzinfo=UTC)), None) is None:
        raise ValueError(f"'{text}' names a time that never comes")
    return " ".join(text.split())


Interval = Annotated[Text, AfterValidator(_interval)]
Pause = Annotated[Text, AfterValidator(_pause)]
Cron = Annotated[Text, AfterValidator(_cron)]
