"""One connection for each model in use. Opening one takes longer than the rest of a short turn."""

import asyncio
from importlib import import_module
from typing import TYPE_CHECKING

from deskhand_contracts.models import ModelChoice
from deskhand_service.clock import Clock
from deskhand_service.settings import Settings

if TYPE_CHECKING:
    from deskhand_runner.platform.models.connection import Connection


class Connections:
    def __init__(self, settings: Settings, clock: Clock) -> None:
        self._settings = settings
        self._clock = clock
        self._open: dict[str, Connection] = {}
        self._opening = asyncio.Lock()

    async def to(self, choice: ModelChoice) -> "Connection":
        key = choice.model_dump_json()
        async with self._opening:
            if key not in self._open:
                # The model libraries take seconds and much memory to load, and routines never need them.
                module = await asyncio.to_thread(import_module, "deskhand_runner.platform.models.connection")
                self._open[key] = await module.Connection.open(choice, self._settings, self._clock)
        return self._open[key]

    async def aclose(self) -> None:
        for connection in self._open.values():
            await connection.aclose()
