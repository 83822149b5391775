"""A schedule as its form holds it, and in words. No I/O."""

import re
from dataclasses import dataclass, field
from typing import Any, Self

from babel import dates, lists, units

from deskhand_console.formats import locale
from deskhand_console.language import _
from deskhand_contracts.scheduler import Schedule
from deskhand_service.errors import Invalid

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

    @classmethod
    def of(cls, schedules: list[Schedule]) -> Self:
        if not schedules:
            return cls()
        every, cron, workdays = schedules[0].every, schedules[0].cron or "", schedules[0].workday_calendar
        if every:
            return cls("interval", str(int(every[:-1])), every[-1], workdays=workdays)
        if plain := re.fullmatch(r"(\d\d?) (\d\d?) \* \* (\*|[0-7](-[0-7])?(,[0-7](-[0-7])?)*)", cron):
            time = f"{int(plain[2]):02}:{int(plain[1]):02}"
            return cls("time", time=time, days=_days(plain[3]), cron=cron, workdays=workdays)
        return cls("cron", cron=cron, workdays=workdays)

    @classmethod
    def sent_in(cls, fields: Any) -> Self:
        """`fields` is a form, or the query of a preview."""
        days = [day for day in WEEK if str(day) in fields.getlist("days")]
        texts = {name: str(fields.get(name, "")).strip() for name in ("kind", "count", "unit", "time", "cron")}
        return cls(**texts, days=days, workdays="workdays" in fields)

    def schedules(self) -> list[Schedule]:
        match self.kind:
            case "interval":
                return [Schedule(every=f"{self.count}{self.unit}", workday_calendar=self.workdays)]
            case "time":
                return [Schedule(cron=self._as_cron(), workday_calendar=self.workdays)]
            case "cron":
                return [Schedule(cron=self.cron, workday_calendar=self.workdays)]
            case "off":
                return []
        raise Invalid(_("Choose when it runs."))

    @staticmethod
    def weekdays() -> dict[int, str]:
        names = dates.get_day_names("abbreviated", locale=locale())
        return {day: names[position] for position, day in enumerate(WEEK)}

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
    return _("{schedule}, on working days", schedule=words) if it.workdays else words


def _days(text: str) -> list[int]:
    spans = [[int(end) for end in span.split("-")] for span in text.replace("*", "0-6").split(",")]
    named = {day % 7 for span in spans for day in range(span[0], span[-1] + 1)}
    return [day for day in WEEK if day in named]
