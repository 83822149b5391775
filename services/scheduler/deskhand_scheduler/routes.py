"""What the runner asks of the scheduler."""

from sqlalchemy.orm import defer
from sqlmodel import Session, select

from deskhand_contracts.common import Page
from deskhand_contracts.scheduler import DueTimes, Replay, Schedule, ScheduleChanges, SourceState
from deskhand_contracts.triggers import Delivery, DeliveryDetail, DeliveryFilter
from deskhand_scheduler import timetable
from deskhand_scheduler.context import Scheduler
from deskhand_scheduler.due_times import next_due
from deskhand_scheduler.events import queue, sources
from deskhand_scheduler.tables import DeliveryRow
from deskhand_service.app import INTERNAL
from deskhand_service.paging import newest_first
from deskhand_service.routes import MAX_BATCH_BYTES, Routes

route = Routes(INTERNAL)


@route("PATCH", "/targets", max_body_bytes=MAX_BATCH_BYTES)
async def set_schedules(scheduler: Scheduler, body: ScheduleChanges) -> None:
    def put(session: Session) -> bool:
        now, have_sources_changed = scheduler.clock.now(), False
        for target, wanted in sorted(body.by_target.items()):  # So that all take their locks in one order.
            if timetable.set_schedules(session, target, wanted, scheduler.zone, now):
                have_sources_changed |= sources.put(session, scheduler.vault, target, wanted.sources, now)
        return have_sources_changed

    if await scheduler.database.write(put):
        scheduler.watcher.wake()
    scheduler.ticker.wake()
    scheduler.dispatcher.wake()


@route("GET", "/targets/{target}")
async def get_due_times(scheduler: Scheduler, target: str) -> DueTimes:
    return await scheduler.database.read(timetable.due_times, target, scheduler.zone)


@route("POST", "/previews")
async def preview(scheduler: Scheduler, body: Schedule) -> DueTimes:
    first = next_due(body, scheduler.zone, scheduler.clock.now())
    return timetable.describe([(body, first)], scheduler.zone)


@route("GET", "/targets/{target}/sources")
async def list_source_states(scheduler: Scheduler, target: str) -> Page[SourceState]:
    return Page(items=await scheduler.database.read(sources.states, target))


@route("GET", "/deliveries")
async def list_deliveries(scheduler: Scheduler, query: DeliveryFilter) -> Page[Delivery]:
    def page(session: Session) -> Page[Delivery]:
        wanted = query.model_dump(exclude={"limit", "after"}, exclude_none=True)
        rows = select(DeliveryRow).filter_by(**wanted).options(defer(DeliveryRow.payload))  # type: ignore[arg-type]
        found, next = newest_first(session, rows, DeliveryRow.id, query)
        return Page(items=[queue.view(session, row) for row in found], next=next)

    return await scheduler.database.read(page)


@route("GET", "/deliveries/{id}")
async def get_delivery(scheduler: Scheduler, id: str) -> DeliveryDetail:
    return await scheduler.database.read(lambda session: queue.detail(session, queue.get(session, id)))


@route("POST", "/deliveries/{id}/replay")
async def replay(scheduler: Scheduler, id: str, body: Replay) -> Delivery:
    delivery = await scheduler.database.write(queue.replay, id, body.key, scheduler.clock.now())
    scheduler.dispatcher.wake()
    return delivery


@route("POST", "/deliveries/{id}/discard")
async def discard(scheduler: Scheduler, id: str) -> Delivery:
    return await scheduler.database.write(queue.discard, id)
