"""Tells whom a credential stands for."""

from dataclasses import dataclass, field
from datetime import timedelta

from sqlmodel import col, update

from deskhand_runner.db.tables import TokenRow
from deskhand_runner.platform.access import tokens
from deskhand_service.clock import Clock
from deskhand_service.database import Database
from deskhand_service.throttle import Throttle

_NOTE_USE_EVERY = timedelta(minutes=1)


@dataclass(frozen=True)
class Credentials:
    database: Database
    clock: Clock
    owners_token: str = field(repr=False)
    throttle: Throttle = field(default_factory=Throttle)

    async def holder_of(self, secret: str, address: str) -> TokenRow | None:
        now, is_throttled = self.clock.now(), self.throttle.wait_for(address, self.clock.now()) is not None
        if self.throttle.accepts(secret, self.owners_token, address, now):
            return TokenRow(id=tokens.OWNER, kind="token", name=tokens.OWNER, scopes=["manage"], created_at=now)
        row = await self.database.read(tokens.find, now, secret) if secret else None
        if row is None and secret and not is_throttled:
            self.throttle.count(address, now)
        if row and (row.last_used_at is None or now - row.last_used_at >= _NOTE_USE_EVERY):
            used = update(TokenRow).where(col(TokenRow.id) == row.id).values(last_used_at=now)
            await self.database.write(lambda session: session.exec(used))
        return row
