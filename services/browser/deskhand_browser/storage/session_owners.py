"""Which replica has each session and live view. Only that one may journal, and so only that one can send a write."""

from dataclasses import dataclass, field
from datetime import timedelta

from sqlmodel import Session, col, delete, select, update

from deskhand_browser.storage.tables import SessionOwnerRow
from deskhand_contracts.client import Unreachable
from deskhand_service.clock import Clock
from deskhand_service.database import Database, add_unless_there
from deskhand_service.ids import new_id

# A session that outlives its row cannot write until its next call, which gives it a owner again.
KEPT_FOR = timedelta(days=7)


@dataclass(frozen=True)
class SessionOwners:
    database: Database
    clock: Clock
    own_url: str | None
    """None if other replicas cannot call this one."""
    holder: str = field(default_factory=lambda: new_id("rep"))

    async def find(self, key: str) -> SessionOwnerRow | None:
        return await self.database.read(lambda session: session.get(SessionOwnerRow, key))

    async def of(self, key: str) -> SessionOwnerRow:
        """One that has no owner yet gets this replica."""

        def claim(session: Session) -> SessionOwnerRow:
            add_unless_there(
                session, SessionOwnerRow(key=key, holder=self.holder, url=self.own_url, at=self.clock.now())
            )
            return session.get_one(SessionOwnerRow, key)

        return await self.find(key) or await self.database.write(claim)

    async def take_over(self, owner: SessionOwnerRow) -> None:
        """Unless a third replica was quicker."""
        claim = update(SessionOwnerRow).filter_by(key=owner.key, holder=owner.holder)
        claim = claim.values(holder=self.holder, url=self.own_url, at=self.clock.now())
        await self.database.write(lambda session: session.exec(claim))

    def check_is_here(self, session: Session, key: str) -> None:
        """It then stays here until the transaction ends, so whoever takes over finds what that wrote."""
        if (
            session.exec(select(SessionOwnerRow.holder).filter_by(key=key).with_for_update(read=True)).first()
            != self.holder
        ):
            raise Unreachable("Another replica has taken this browser session over")

    async def delete_expired(self) -> None:
        old = delete(SessionOwnerRow).where(col(SessionOwnerRow.at) < self.clock.now() - KEPT_FOR)
        await self.database.write(lambda session: session.exec(old))
