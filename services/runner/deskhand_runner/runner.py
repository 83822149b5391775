"""What the runner's routes and workers are handed."""

from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from deskhand_contracts.browser import BrowserClient
from deskhand_contracts.scheduler import SchedulerClient
from deskhand_runner.access.credentials import Credentials
from deskhand_runner.digital_humans.packages import Packages
from deskhand_runner.rows import get
from deskhand_runner.runs.watch import Watch
from deskhand_runner.tables import DigitalHumanRow
from deskhand_service.background import Chore
from deskhand_service.clock import Clock
from deskhand_service.database import Database
from deskhand_service.encryption import Vault
from deskhand_service.settings import Settings

API = "/api/v1"


@dataclass(frozen=True)
class Runner:
    settings: Settings
    clock: Clock
    database: Database
    vault: Vault
    browser: BrowserClient
    scheduler: SchedulerClient
    packages: Packages
    credentials: Credentials
    watch: Watch
    dispatcher: Chore
    """Wake it after queueing a run."""

    async def digital_human(self, id: str) -> DigitalHumanRow:
        return await self.database.read(lambda session: get(session, DigitalHumanRow, id))

    def local_time(self) -> datetime:
        return self.clock.now().astimezone(ZoneInfo(self.settings.timezone))

    def today(self) -> date:
        return self.local_time().date()

    def workspace_folder(self, workspace_id: str) -> Path:
        return self.settings.folder("workspaces", workspace_id).resolve()
