"""What the scheduler's routes and workers are handed."""

from dataclasses import dataclass
from zoneinfo import ZoneInfo

from deskhand_contracts.scheduler import RunnerClient
from deskhand_service.background import PeriodicTask
from deskhand_service.clock import Clock
from deskhand_service.database import Database
from deskhand_service.encryption import Vault
from deskhand_service.settings import Settings


@dataclass(frozen=True)
class Scheduler:
    settings: Settings
    clock: Clock
    database: Database
    vault: Vault
    runner: RunnerClient
    ticker: PeriodicTask
    """Fires the schedules."""
    watcher: PeriodicTask
    """Keeps watch on files, feeds and pages."""
    dispatcher: PeriodicTask
    """Hands deliveries to the runner."""

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.settings.timezone)
