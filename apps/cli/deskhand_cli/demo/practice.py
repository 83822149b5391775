"""The practice office that the console's "Try the sample" starts. From then on it starts with the server."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from pydantic import BaseModel, ValidationError

from deskhand_cli.demo.office import Office
from deskhand_cli.demo.sample import KEYWORDS, adapted_sample
from deskhand_cli.failure import Failure
from deskhand_cli.launcher import network
from deskhand_contracts.api import Deskhand
from deskhand_contracts.digital_humans import DigitalHumanChange
from deskhand_dhp.files import write_zip
from deskhand_service.clock import Clock
from deskhand_service.settings import Settings

log = logging.getLogger(__name__)

OFFICE_FILE = "practice_office.json"


class _LastStart(BaseModel):
    """The sample holds the office's address, and its ledger the ids that the office gave out."""

    port: int = 0
    first_number: int = 1


class Practice:
    def __init__(self, settings: Settings, clock: Clock, stack: AsyncExitStack) -> None:
        self.file = settings.folder() / OFFICE_FILE
        self._clock = clock
        self._stack = stack
        self._url: str | None = None
        self._installing = asyncio.Lock()

    async def install_sample(self, deskhand: Deskhand) -> str:
        async with self._installing:
            await deskhand.tokens()  # Refuses one who may not manage, before anything is started.
            url = self._url or await self.open(_LastStart())
            if present := [it for it in await deskhand.digital_humans() if it.home_url == f"{url}/"]:
                return present[0].id
            it = await deskhand.install(write_zip(adapted_sample(url)))
            await deskhand.change(it.id, DigitalHumanChange(config=dict(KEYWORDS)))
            return it.id

    async def open(self, last: _LastStart) -> str:
        listener = network.listen("127.0.0.1", last.port)
        this = _LastStart(port=listener.getsockname()[1], first_number=last.first_number + 1000)
        self.file.write_text(this.model_dump_json())
        await self._stack.enter_async_context(network.serving(Office(self._clock, this.first_number).app, listener))
        self._url = network.address_of(listener)
        return self._url


@asynccontextmanager
async def practice(settings: Settings, clock: Clock) -> AsyncIterator[Practice]:
    async with AsyncExitStack() as stack:
        office = Practice(settings, clock, stack)
        try:
            if office.file.exists():
                await office.open(_LastStart.model_validate_json(office.file.read_bytes()))
        except (Failure, ValidationError):
            log.warning("The practice office cannot have its port again. Try the sample anew for another.")
        yield office
