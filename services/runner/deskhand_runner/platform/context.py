"""What nearly all of the runner needs. Anything else is passed to those that use it."""

from dataclasses import dataclass
from datetime import date, datetime
from zoneinfo import ZoneInfo

from deskhand_runner.db.rows import get
from deskhand_runner.db.tables import DigitalHumanRow
from deskhand_service.clock import Clock
from deskhand_service.database import Database
from deskhand_service.encryption import Vault
from deskhand_service.settings import Settings


@dataclass(frozen=True)
class Context:
    settings: Settings
    clock: Clock
    db: Database
    vault: Vault

    async def digital_human(self, id: str) -> DigitalHumanRow:
        return await self.db.read(get, DigitalHumanRow, id)

    def local_time(self) -> datetime:
        return self.clock.now().astimezone(ZoneInfo(self.settings.timezone))

    def today(self) -> date:
        return self.local_time().date()
