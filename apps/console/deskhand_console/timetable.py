"""A schedule as its form holds it, and in words. No I/O."""

import re
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from typing import Any, Self
from zoneinfo import available_timezones

from babel import Locale, dates, lists, units

from deskhand_console.formats import fingerprint, locale
from deskhand_console.language import _
from deskhand_contracts.scheduler import Schedule
from deskhand_service.errors import Invalid
from deskhand_service.working_days import CHINA, countries

UNITS = {"s": "second", "m": "minute", "h": "hour", "d": "day"}
WEEK = [1, 2, 3, 4, 5, 6, 0]
"""In cron's numbers, from Monday."""


@dataclass
class Timetable:
    kind: str = "off"
    count: str = "1"
    unit: str = "h"
    time: str = "09:00"
    days: list[int] = field(default_factory=WEEK.copy)
    cron: str = ""
    workdays: bool = False
    country: str = CHINA
    timezone: str = ""
    """Empty is the server's."""

    @classmethod
    def of(cls, schedules: list[Schedule]) -> Self:
        if not schedules:
            return cls()
        it, every, cron = schedules[0], schedules[0].every, schedules[0].cron or ""
        where: dict[str, Any] = {
            "workdays": it.workday_calendar,
            "country": it.country or CHINA,
            "timezone": it.timezone or "",
        }
        if every:
            return cls("interval", str(int(every[:-1])), every[-1], **where)
        if plain := re.fullmatch(r"(\d\d?) (\d\d?) \* \* (\*|[0-7](-[0-7])?(,[0-7](-[0-7])?)*)", cron):
            time = f"{int(plain[2]):02}:{int(plain[1]):02}"
            return cls("time", time=time, days=_days(plain[3]), cron=cron, **where)
        return cls("cron", cron=cron, **where)

    @classmethod
    def sent_in(cls, fields: Any, now: datetime) -> Self:
        """`fields` is a form, or the query of a preview. `now` is in the server's time zone."""
        days = [day for day in WEEK if str(day) in fields.getlist("days")]
        texts = {name: str(fields.get(name, "")).strip() for name in ("kind", "count", "unit", "time", "cron")}
        zone = "" if (zone := fields.get("timezone", "")) == str(now.tzinfo) else zone
        return cls(
            **texts, days=days, workdays="workdays" in fields, country=fields.get("country", CHINA), timezone=zone
        )

    @property
    def fingerprint(self) -> str:
        return fingerprint([*map(str, self.schedules())]) if self.kind else ""

    def schedules(self) -> list[Schedule]:
        where: dict[str, Any] = {"workday_calendar": self.workdays, "timezone": self.timezone or None}
        where["country"] = self.country if self.workdays and self.country != CHINA else None
        match self.kind:
            case "interval":
                return [Schedule(every=f"{self.count}{self.unit}", **where)]
            case "time":
                return [Schedule(cron=self._as_cron(), **where)]
            case "cron":
                return [Schedule(cron=self.cron, **where)]
            case "off":
                return []
        raise Invalid(_("Choose when it runs."))

    @staticmethod
    def weekdays() -> dict[int, str]:
        names = dates.get_day_names("abbreviated", locale=locale())
        return {day: names[position] for position, day in enumerate(WEEK)}

    @staticmethod
    def countries() -> list[tuple[str, str]]:
        names = Locale.parse(locale()).territories
        return sorted(((code, names.get(code, code)) for code in countries()), key=lambda it: it[1])

    def zones(self, now: datetime) -> list[tuple[str, str]]:
        return [(name, name.replace("_", " ")) for name in sorted({*_zones(), str(now.tzinfo), self.timezone} - {""})]

    def _as_cron(self) -> str:
        if not (time := re.fullmatch(r"(\d\d?):(\d\d)(:00)?", self.time)) or not self.days:
            raise Invalid(_("Choose a time, and at least one day."))
        days = "*" if self.days == WEEK else ",".join(map(str, sorted(self.days)))
        return f"{int(time[2])} {int(time[1])} * * {days}"


def describe(schedule: Schedule) -> str:
    it = Timetable.of([schedule])
    if it.kind == "interval":
        words = _("Every {interval}", interval=units.format_unit(int(it.count), UNITS[it.unit], locale=locale()))
    elif it.kind == "time" and it.days == WEEK:
        words = _("Every day at {time}", time=it.time)
    elif it.kind == "time":
        days = lists.format_list([it.weekdays()[day] for day in it.days], locale=locale())
        words = _("{days} at {time}", days=days, time=it.time)
    else:
        words = f"cron {it.cron}"
    words += f" ({it.timezone})" if it.timezone else ""
    return _("{schedule}, on working days", schedule=words) if it.workdays else words


@cache
def _zones() -> list[str]:
    return [name for name in available_timezones() if "/" in name and not name.startswith(("Etc/", "US/", "SystemV/"))]


def _days(text: str) -> list[int]:
    spans = [[int(end) for end in span.split("-")] for span in text.replace("*", "0-6").split(",")]
    named = {day % 7 for span in spans for day in range(span[0], span[-1] + 1)}
    return [day for day in WEEK if day in named]
