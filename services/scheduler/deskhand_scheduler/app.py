"""The scheduler's wiring."""

from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager, closing
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path

from starlette.applications import Starlette

from deskhand_contracts.scheduler import RunnerClient
from deskhand_contracts.triggers import HOOKS
from deskhand_scheduler import outbox, routes, timetable
from deskhand_scheduler.clock_changes import ClockWatch
from deskhand_scheduler.context import Scheduler
from deskhand_scheduler.events import dispatcher, queue, webhooks
from deskhand_scheduler.events.source_watcher import SourceWatcher
from deskhand_service.access import SharedKey
from deskhand_service.app import INTERNAL, service_app
from deskhand_service.background import PeriodicTask
from deskhand_service.clock import Clock
from deskhand_service.database import Database
from deskhand_service.encryption import Vault
from deskhand_service.settings import Settings

# No longer than the shortest interval, so that what another replica was told is seen in time.
LOOK_EVERY = timedelta(seconds=10)
RETRY_AFTER = timedelta(seconds=2)
MAINTAIN_EVERY = timedelta(hours=1)


async def _tick(scheduler: Scheduler, clock_watch: ClockWatch) -> datetime | None:
    now = scheduler.clock.now()
    await clock_watch.check(now)
    due = await scheduler.database.write(timetable.fire_due, scheduler.zone, now)
    if await outbox.deliver(scheduler.database, scheduler.runner):
        return due
    return min(due or now + RETRY_AFTER, now + RETRY_AFTER)


def create_app(settings: Settings, clock: Clock, runner: RunnerClient) -> Starlette:
    database = Database(settings.database_for("scheduler"))
    database.migrate("scheduler", Path(__file__).parent / "migrations")
    periodic_tasks = {name: PeriodicTask(clock, LOOK_EVERY) for name in ("ticker", "watcher", "dispatcher")}
    scheduler = Scheduler(settings, clock, database, Vault(settings.key("secret_key")), runner, **periodic_tasks)

    @asynccontextmanager
    async def lifespan() -> AsyncIterator[None]:
        with closing(database):
            await database.write(timetable.move_to_zone, scheduler.zone, clock.now())
            async with (
                scheduler.ticker.doing(partial(_tick, scheduler, ClockWatch(scheduler))),
                aclosing(SourceWatcher(scheduler)) as watcher,
                scheduler.watcher.doing(watcher.look),
                scheduler.dispatcher.doing(partial(dispatcher.offer_deliveries, scheduler)),
                PeriodicTask(clock, MAINTAIN_EVERY).doing(lambda: database.write(queue.delete_expired, clock.now())),
            ):
                yield

    access = {INTERNAL: SharedKey(settings.key("service_key")), HOOKS: webhooks.NotesLargeBodies(scheduler)}
    tables = [routes.route, webhooks.route]
    return service_app("scheduler", [scheduler], tables, database=database, access=access, lifespan=lifespan)
