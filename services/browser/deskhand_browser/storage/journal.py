"""The journal: each write before it leaves, and the reply to each call that wrote.

A call that comes again, after any crash, is answered from here and not carried out twice.
"""

from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial

from sqlmodel import Session, col, delete, or_, select

from deskhand_browser.storage.saved_steps import History
from deskhand_browser.storage.session_owners import SessionOwners
from deskhand_browser.storage.tables import EntryRow, ReplyRow, SavedStepsRow
from deskhand_contracts.browser import BrowserCall, BrowserReply
from deskhand_contracts.writes import JournalEntry, has_sent
from deskhand_service.clock import Clock
from deskhand_service.database import Database
from deskhand_service.encryption import Vault

KEPT_FOR = timedelta(days=90)
MAX_KINDS_OF_BACKGROUND = 100

_INTERRUPTED = "The browser was restarted during this call, so its result is lost."


class SessionJournal:
    def __init__(
        self, database: Database, clock: Clock, vault: Vault, session_id: str, owners: SessionOwners | None
    ) -> None:
        self._vault = vault
        self._owners = owners
        self._database = database
        self._clock = clock
        self._id = session_id
        self._under_way: set[str] = set()
        self._kinds: set[str] = set()
        # False once all that is stored has been reported, which spares most calls a transaction.
        self._has_news = True

    def is_first(self, kind: str) -> bool:
        is_first = kind not in self._kinds and len(self._kinds) < MAX_KINDS_OF_BACKGROUND
        if is_first:
            self._kinds.add(kind)
        return is_first

    def is_under_way(self, entry: JournalEntry) -> bool:
        return entry.id in self._under_way

    async def save_history(self, history: History) -> None:
        sealed = self._vault.seal(history.model_dump_json())
        row = SavedStepsRow(session=self._id, sealed_history=sealed, at=self._clock.now())
        await self._write(lambda session: session.merge(row))

    async def saved_history(self) -> History | None:
        row = await self._database.read(lambda session: session.get(SavedStepsRow, self._id))
        return History.model_validate_json(self._vault.open(row.sealed_history)) if row else None

    async def save(self, entry: JournalEntry, *, is_final: bool = True) -> None:
        row = EntryRow(
            id=entry.id, session=self._id, call_id=entry.call_id, entry=entry.model_copy(), at=self._clock.now()
        )
        self._under_way.add(entry.id)
        try:
            await self._write(lambda session: session.merge(row))
        finally:
            self._has_news = True
            if is_final:
                self._under_way.discard(entry.id)

    async def earlier_reply(self, call: BrowserCall) -> BrowserReply | None:
        """None if the call has sent nothing, and so can be carried out again."""

        def look(session: Session) -> tuple[ReplyRow | None, list[JournalEntry]]:
            own = select(col(EntryRow.entry)).where(EntryRow.session == self._id, EntryRow.call_id == call.id)
            return session.get(ReplyRow, (self._id, call.id)), list(session.exec(own))

        stored, entries = await self._database.read(look)
        if stored:
            return stored.reply
        if has_sent(entries):
            self._has_news = True
            return await self.finish(call, BrowserReply(ok=False, value=_INTERRUPTED, interrupted=True))
        return None

    async def finish(self, call: BrowserCall, reply: BrowserReply) -> BrowserReply:
        """Adds the call's entries and the late ones of earlier calls, and keeps the reply if there are any."""

        def finish(session: Session, under_way: set[str]) -> None:
            is_own = col(EntryRow.call_id) == call.id
            # A check in a clean page must not take the entries of a call that a crash has left to be made again.
            wanted = is_own if call.page == "clean" else or_(is_own, col(EntryRow.is_reported).is_(False))
            found = session.exec(
                select(EntryRow).where(EntryRow.session == self._id, wanted).order_by(col(EntryRow.id))
            )
            rows = [row for row in found if row.id not in under_way]
            for row in rows:
                row.is_reported = True
            reply.journal = [row.entry for row in rows]
            if rows and (has_sent(reply.journal) or not reply.interrupted):
                session.add(
                    ReplyRow(
                        session=self._id,
                        call_id=call.id,
                        reply=reply.model_copy(update={"picture": None, "step_picture": None}),
                        at=self._clock.now(),
                    )
                )

        if self._has_news:
            self._has_news = call.page == "clean"
            try:
                await self._write(partial(finish, under_way=set(self._under_way)))
            except BaseException:
                self._has_news = True
                raise
        return reply

    async def entries(self) -> list[JournalEntry]:
        rows = select(EntryRow).where(EntryRow.session == self._id).order_by(col(EntryRow.id))
        return await self._database.read(lambda session: [row.entry for row in session.exec(rows)])

    async def _write(self, work: Callable[[Session], object]) -> None:
        def write(session: Session) -> None:
            if self._owners:
                self._owners.check_is_here(session, self._id)
            work(session)

        await self._database.write(write)


def delete_expired(session: Session, now: datetime) -> None:
    for table in (EntryRow, ReplyRow, SavedStepsRow):
        session.exec(delete(table).where(col(table.at) < now - KEPT_FOR))
