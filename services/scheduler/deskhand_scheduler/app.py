"""The scheduler's routes and wiring."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

from starlette.applications import Starlette

from deskhand_contracts.scheduler import DueTimes, RunnerClient, Schedule, Schedules
from deskhand_scheduler import outbox, timetable
from deskhand_scheduler.due_times import next_due
from deskhand_service.access import SharedKey
from deskhand_service.app import INTERNAL, service_app
from deskhand_service.background import Chore
from deskhand_service.clock import Clock
from deskhand_service.database import Database
from deskhand_service.routes import Routes
from deskhand_service.settings import Settings

# No longer than the shortest interval, so that what another replica was told is seen in time.
LOOK_EVERY = timedelta(seconds=10)
RETRY_AFTER = timedelta(seconds=2)

route = Routes(INTERNAL)


@dataclass(frozen=True)
class Scheduler:
    database: Database
    clock: Clock
    zone: ZoneInfo
    runner: RunnerClient
    ticker: Chore

    async def tick(self) -> datetime | None:
        now = self.clock.now()
        due = await self.database.write(timetable.fire_due, self.zone, now)
        if await outbox.deliver(self.database, self.runner):
            return due
        return min(due or now + RETRY_AFTER, now + RETRY_AFTER)


@route("PUT", "/targets/{target}")
async def set_schedules(scheduler: Scheduler, target: str, body: Schedules) -> None:
    await scheduler.database.write(timetable.set_schedules, target, body, scheduler.zone, scheduler.clock.now())
    scheduler.ticker.wake()


@route("GET", "/targets/{target}")
async def get_due_times(scheduler: Scheduler, target: str) -> DueTimes:
    return await scheduler.database.read(timetable.due_times, target, scheduler.zone)


@route("POST", "/previews")
async def preview(scheduler: Scheduler, body: Schedule) -> DueTimes:
    first = next_due(body, scheduler.zone, scheduler.clock.now())
    return timetable.describe([(body, first)], scheduler.zone)


def create_app(settings: Settings, clock: Clock, runner: RunnerClient) -> Starlette:
    database = Database(settings.database_for("scheduler"))
    database.migrate("scheduler", Path(__file__).parent / "migrations")
    scheduler = Scheduler(database, clock, ZoneInfo(settings.timezone), runner, Chore(clock, LOOK_EVERY))

    @asynccontextmanager
    async def lifespan() -> AsyncIterator[None]:
        with closing(database):
            await database.write(timetable.move_to_zone, scheduler.zone, clock.now())
            async with scheduler.ticker.doing(scheduler.tick):
                yield

    access = {INTERNAL: SharedKey(settings.key("service_key"))}
    return service_app("scheduler", scheduler, [route], database=database, access=access, lifespan=lifespan)
