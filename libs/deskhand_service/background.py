"""Work that goes on beside the requests."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from datetime import datetime, timedelta
from typing import Any

from deskhand_service.clock import Clock

log = logging.getLogger(__name__)

CHECK_CLOCK_SECONDS = 2


async def first_of(*waits: Awaitable[Any]) -> int:
    """Waits for one to finish, cancels the others, and returns its position."""
    tasks = [asyncio.ensure_future(wait) for wait in waits]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
    position = min(map(tasks.index, done))
    tasks[position].result()
    return position


class PeriodicTask:
    """Does its work at the start, when woken, at the time that the work asks for, and every so often."""

    def __init__(self, clock: Clock, every: timedelta) -> None:
        self._clock = clock
        self._every = every
        self._woken = asyncio.Event()

    def wake(self) -> None:
        self._woken.set()

    @asynccontextmanager
    async def doing(self, work: Callable[[], Awaitable[datetime | None]]) -> AsyncIterator[None]:
        task = asyncio.create_task(self._repeat(work))
        try:
            yield
        finally:
            task.cancel()
            await asyncio.wait([task])

    async def _repeat(self, work: Callable[[], Awaitable[datetime | None]]) -> None:
        while True:
            self._woken.clear()
            began = self._clock.now()
            again = began + self._every
            try:
                again = min(again, await work() or again)
            except Exception:
                log.exception("Background work failed, and will be tried again")
            await first_of(self._woken.wait(), self._clock.sleep_until(again), until_set_back(self._clock, began))


async def until_set_back(clock: Clock, moment: datetime) -> None:
    """Returns once the clock shows a time before that. If it was ahead, what it has booked may be weeks away."""
    while clock.now() >= moment:  # noqa: ASYNC110
        await asyncio.sleep(CHECK_CLOCK_SECONDS)
