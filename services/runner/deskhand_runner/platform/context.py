"""What the runner's routes and workers are handed."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import partial
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar
from zoneinfo import ZoneInfo

from sqlmodel import Session

from deskhand_contracts.browser import BrowserClient
from deskhand_contracts.registry import RegistryClient
from deskhand_contracts.scheduler import SchedulerClient
from deskhand_runner.db.aftermath import Aftermath, aftermath
from deskhand_runner.db.rows import get
from deskhand_runner.db.tables import DigitalHumanRow
from deskhand_runner.digital_humans import schedule_outbox, staged_files
from deskhand_runner.digital_humans.triggers.sources import sources_of
from deskhand_runner.platform.access.credentials import Credentials
from deskhand_runner.platform.access.own_api import OwnApi
from deskhand_runner.platform.models.pool import Connections
from deskhand_runner.platform.packages import Packages
from deskhand_runner.platform.queue import RunQueue
from deskhand_runner.platform.watch import Watch
from deskhand_runner.platform.workspaces.queries import folder_of
from deskhand_runner.runs.transcript import Transcript
from deskhand_service.background import PeriodicTask
from deskhand_service.clock import Clock
from deskhand_service.database import Database
from deskhand_service.encryption import Vault
from deskhand_service.settings import Settings

Args = ParamSpec("Args")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Runner:
    settings: Settings
    clock: Clock
    database: Database
    vault: Vault
    browser: BrowserClient
    scheduler: SchedulerClient
    registry: RegistryClient
    packages: Packages
    credentials: Credentials
    watch: Watch
    queue: RunQueue
    dispatcher: PeriodicTask
    update_checker: PeriodicTask
    postman: PeriodicTask
    caller: PeriodicTask
    connections: Connections
    own_api: OwnApi = field(default_factory=OwnApi)
    transcript_cache: dict[str, Transcript] = field(default_factory=dict)
    """The transcripts of members that have just rested, so that a turn need not load all that came before it."""

    async def commit(
        self, work: Callable[Concatenate[Session, Args], Result], *args: Args.args, **kwargs: Args.kwargs
    ) -> Result:
        """One transaction that may change runs or schedules, and then what that calls for."""

        def transaction(session: Session) -> tuple[Result, Aftermath]:
            result, after = work(session, *args, **kwargs), aftermath(session)
            if after.held_no_work:
                staged_files.apply(session, self.settings, after.held_no_work)
            return result, after

        result, after = await self.database.write(transaction)
        if after.has_queued:
            self.dispatcher.wake()
        for run_id in after.moved:
            self.watch.changed(run_id)
        if after.has_notified:
            self.postman.wake()
        if after.changed_schedules:
            await self.tell_the_scheduler(after.changed_schedules)
        return result

    async def tell_the_scheduler(self, only_of: set[str] | None = None) -> None:
        sources = partial(sources_of, self.vault, self.settings)
        await schedule_outbox.deliver(self.database, self.scheduler, sources, only_of)

    async def digital_human(self, id: str) -> DigitalHumanRow:
        return await self.database.read(lambda session: get(session, DigitalHumanRow, id))

    def local_time(self) -> datetime:
        return self.clock.now().astimezone(ZoneInfo(self.settings.timezone))

    def today(self) -> date:
        return self.local_time().date()

    def workspace_folder(self, workspace_id: str) -> Path:
        return folder_of(self.settings, workspace_id)
