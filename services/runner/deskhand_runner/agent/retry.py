"""Lets a run outlast the restart of another service."""

import logging
from collections.abc import Awaitable, Callable
from datetime import timedelta
from typing import TypeVar

from deskhand_contracts.client import Unreachable
from deskhand_service.clock import Clock

log = logging.getLogger(__name__)

Reply = TypeVar("Reply")

RETRY_FOR = timedelta(minutes=5)


async def retry_while_unreachable(clock: Clock, call: Callable[[], Awaitable[Reply]]) -> Reply:
    """Repeats a call that is safe to repeat, until the service answers."""
    give_up = None
    pause = 0.25
    while True:
        try:
            return await call()
        except Unreachable as silence:
            if give_up is None:
                log.warning("%s; the run waits for it", silence)
                give_up = clock.now() + RETRY_FOR
            elif clock.now() >= give_up:
                raise
        await clock.sleep_until(clock.now() + timedelta(seconds=pause))
        pause = min(pause * 2, 2)
