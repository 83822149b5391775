"""Keeps a watcher on each file trigger, and reads each feed and page when it is due."""

import asyncio
import logging
from collections.abc import Coroutine
from datetime import datetime
from typing import Any

from sqlmodel import Session, col, func, select, update

from deskhand_contracts.scheduler import Source
from deskhand_dhp.timing import parse_interval
from deskhand_scheduler.context import Scheduler
from deskhand_scheduler.events import files, polling
from deskhand_scheduler.tables import SourceRow

log = logging.getLogger(__name__)

READINGS_AT_ONCE = 4


class SourceWatcher:
    def __init__(self, scheduler: Scheduler) -> None:
        self._scheduler = scheduler
        self._watching: dict[str, tuple[Source, asyncio.Task[None]]] = {}
        self._reading: dict[str, asyncio.Task[None]] = {}

    async def look(self) -> datetime | None:
        await self._keep_watchers()
        return await self._start_readings()

    async def aclose(self) -> None:
        tasks = [*self._reading.values(), *(task for _, task in self._watching.values())]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _keep_watchers(self) -> None:
        """One that has ended, for want of its folder, is started again."""
        wanted = await self._scheduler.database.read(
            lambda s: {r.id: r for r in s.exec(select(SourceRow).filter_by(type="file"))}
        )
        for id, (source, task) in list(self._watching.items()):
            if task.done() or id not in wanted or wanted[id].source != source:
                self._watching.pop(id)[1].cancel()
        for id in wanted.keys() - self._watching.keys():
            self._watching[id] = wanted[id].source, _started(files.watch(self._scheduler, wanted[id]))

    async def _start_readings(self) -> datetime | None:
        scheduler, now = self._scheduler, self._scheduler.clock.now()
        self._reading = {id: task for id, task in self._reading.items() if not task.done()}
        soonest = select(func.min(SourceRow.due_at)).where(col(SourceRow.id).not_in(self._reading))
        due = await scheduler.database.read(lambda session: session.exec(soonest).one())
        if due is None or due > now:
            return due
        if len(self._reading) < READINGS_AT_ONCE:
            for row in await scheduler.database.write(_claim, list(self._reading), now):
                self._reading[row.id] = _started(polling.read(scheduler, row))
                self._reading[row.id].add_done_callback(lambda _: scheduler.watcher.wake())
        return None


def _claim(session: Session, busy: list[str], now: datetime) -> list[SourceRow]:
    due = select(SourceRow).where(col(SourceRow.due_at) <= now, col(SourceRow.id).not_in(busy))
    claimed = []
    for row in session.exec(due.order_by(col(SourceRow.due_at)).limit(READINGS_AT_ONCE - len(busy))).all():
        # Of two schedulers that saw the same due time, one changes the row and the other finds it changed.
        same = update(SourceRow).where(col(SourceRow.id) == row.id, col(SourceRow.due_at) == row.due_at)
        if session.exec(same.values(due_at=now + parse_interval(row.source.every or ""))).rowcount:
            claimed.append(row)
    return claimed


def _started(work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
    def log_failure(task: asyncio.Task[None]) -> None:
        if not task.cancelled() and task.exception():
            log.error("A trigger failed, and will be tried again", exc_info=task.exception())

    task = asyncio.create_task(work)
    task.add_done_callback(log_failure)
    return task
