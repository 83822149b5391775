"""Waiting for other threads and processes. Time inside the product is the fake clock's."""

import asyncio
import threading
import time
from datetime import UTC, datetime, timedelta

from deskhand_service.clock import Clock


def eventually(look, seconds=40):
    """The first true thing that `look` returns."""
    give_up, pause = time.monotonic() + seconds, 0.02
    while not (found := look()):
        assert time.monotonic() < give_up, "It never happened."
        time.sleep(pause)
        pause = min(pause * 1.2, 0.15)  # A look is often a request, which takes time from what it waits for.
    return found


class FakeClock(Clock):
    def __init__(self, now=datetime(2027, 1, 4, 8, 0, tzinfo=UTC)):
        self._now = now
        self._sleepers = {}
        self._lock = threading.Lock()

    def now(self):
        return self._now

    async def sleep_until(self, moment):
        woken = asyncio.Event()
        with self._lock:
            if moment <= self._now:
                woken.set()
            self._sleepers[woken] = (moment, asyncio.get_running_loop())
        try:
            await asyncio.sleep(0)
            await woken.wait()
        finally:
            with self._lock:
                del self._sleepers[woken]

    def set(self, now):
        with self._lock:
            self._now = now
            for woken, (moment, loop) in self._sleepers.items():
                if moment <= now:
                    loop.call_soon_threadsafe(woken.set)

    def advance(self, **amount):
        self.set(self._now + timedelta(**amount))

    def pass_sleep_of(self, seconds):
        """Waits until something sleeps for just this long, and lets that time pass."""
        end = self._now + timedelta(seconds=seconds)
        eventually(lambda: end in [moment for moment, _ in self._sleepers.copy().values()])
        self.set(end)


class InBackground:
    """Holds an async context manager open, on an event loop of its own."""

    def __init__(self, open_it):
        self._ready = threading.Event()
        self._error = None
        self._thread = threading.Thread(target=asyncio.run, args=[self._hold(open_it)], daemon=True)
        self._thread.start()
        self._ready.wait()
        if self._error:
            raise self._error

    async def _hold(self, open_it):
        self._loop, self._stop = asyncio.get_running_loop(), asyncio.Event()
        try:
            async with open_it():
                self._ready.set()
                await self._stop.wait()
        except Exception as error:
            self._error = error
        finally:
            self._ready.set()

    def close(self):
        if self._thread.is_alive():
            self._loop.call_soon_threadsafe(self._stop.set)
            self._thread.join(60)
        assert not self._thread.is_alive(), "It did not shut down."
        if self._error:
            raise self._error
