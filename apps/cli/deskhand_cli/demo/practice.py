"""The practice office that the console's "Try the sample" starts. From then on it starts with the server."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from urllib.parse import urlsplit

from pydantic import BaseModel, ValidationError

from deskhand_cli.demo.office import Office, OfficeState
from deskhand_cli.demo.sample import CHINESE_KEYWORDS, KEYWORDS, adapted_sample
from deskhand_cli.failure import Failure
from deskhand_cli.launcher import network
from deskhand_contracts.api import Deskhand
from deskhand_contracts.digital_humans import DigitalHumanChange
from deskhand_dhp.files import write_zip
from deskhand_service.clock import Clock
from deskhand_service.reach import web_address
from deskhand_service.settings import Settings

log = logging.getLogger(__name__)

OFFICE_FILE = "practice_office.json"


class _Saved(BaseModel):
    """The sample holds the office's address, and its ledger the ids that the office gave out."""

    port: int = 0
    first_number: int = 1
    state: OfficeState | None = None


class Practice:
    def __init__(self, settings: Settings, clock: Clock, stack: AsyncExitStack) -> None:
        self.file = settings.folder() / OFFICE_FILE
        # Where the other services reach the runner, which is where the browser must reach the office.
        self._host = urlsplit(settings.runner_url).hostname or "127.0.0.1"
        self._clock = clock
        self._stack = stack
        self._saved = _Saved()
        self._url: str | None = None
        self._installing = asyncio.Lock()

    async def install_sample(self, deskhand: Deskhand, language: str) -> str:
        async with self._installing:
            await deskhand.tokens()  # Refuses one who may not manage, before anything is started.
            url = self._url or await self.open(self._saved.model_copy(update={"port": 0}), language)
            if present := [it for it in await deskhand.digital_humans() if it.home_url == f"{url}/"]:
                return present[0].id
            it = await deskhand.install(write_zip(adapted_sample(url)))
            is_chinese = self._saved.state and self._saved.state.language.startswith("zh")
            keywords = CHINESE_KEYWORDS if is_chinese else KEYWORDS
            await deskhand.change(
                it.id, DigitalHumanChange(config=dict(keywords), language=None if language == "en" else language)
            )
            return it.id

    async def open(self, saved: _Saved, language: str = "en") -> str:
        self._saved = saved
        listener = network.listen(self._host, saved.port)
        saved.port = listener.getsockname()[1]
        saved.state = saved.state or OfficeState(saved.first_number + 1000, language)
        office = Office(self._clock, saved.state, self._save)
        self._save()
        await self._stack.enter_async_context(network.serving(office.app, listener))
        self._url = web_address(self._host, saved.port, tls=False)
        return self._url

    def _save(self) -> None:
        (draft := self.file.with_suffix(".new")).write_text(self._saved.model_dump_json(), "utf-8")
        draft.replace(self.file)


@asynccontextmanager
async def practice(settings: Settings, clock: Clock) -> AsyncIterator[Practice]:
    async with AsyncExitStack() as stack:
        office = Practice(settings, clock, stack)
        try:
            if office.file.exists():
                await office.open(_Saved.model_validate_json(office.file.read_bytes()))
        except (Failure, ValidationError):
            log.warning("The practice office cannot have its port again. Try the sample anew for another.")
        yield office
