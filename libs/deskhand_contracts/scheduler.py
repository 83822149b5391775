"""The scheduler's internal API, and the one call that it makes to the runner."""

from datetime import datetime
from typing import Self

from pydantic import BaseModel, Field, model_validator

from deskhand_contracts.client import Client
from deskhand_contracts.common import Id, Input
from deskhand_dhp.timing import Cron, Interval


class Schedule(Input, frozen=True):
    every: Interval | None = Field(None, description="Such as `30m`.")
    cron: Cron | None = Field(None, description="Five fields, or six with the seconds first.")
    workday_calendar: bool = Field(False, description="Only on mainland China's working days.")

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if (self.every is None) == (self.cron is None):
            raise ValueError("give either 'every' or 'cron'")
        return self

    def __str__(self) -> str:
        when = f"every {self.every}" if self.every else f"cron {self.cron}"
        return f"{when}, on working days" if self.workday_calendar else when


class Schedules(Input):
    """All that one target is due for. It replaces what the scheduler had, unless that is newer."""

    revision: int
    schedules: list[Schedule]


class DueTimes(BaseModel):
    timezone: str
    next: list[datetime]
    warnings: list[str] = []


class Firing(Input):
    id: Id
    target: Id
    schedule: Schedule
    due_at: datetime


class SchedulerClient(Client):
    service = "The scheduler"

    async def set_schedules(self, target: str, schedules: Schedules) -> None:
        await self._send("PUT", f"/targets/{target}", schedules)

    async def due_times(self, target: str) -> DueTimes:
        return await self._ask(DueTimes, "GET", f"/targets/{target}")

    async def preview(self, schedule: Schedule) -> DueTimes:
        return await self._ask(DueTimes, "POST", "/previews", schedule)


class RunnerClient(Client):
    service = "The runner"

    async def fire(self, firing: Firing) -> None:
        await self._send("POST", "/firings", firing)
