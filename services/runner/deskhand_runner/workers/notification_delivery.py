"""Sends one notification to one channel, and tries again until it is taken or a day has passed."""

import asyncio
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from sqlmodel import Session, update

from deskhand_runner.db.tables import ChannelRow, NotificationRow, ReportFileRow, SendingRow
from deskhand_runner.platform.context import Context
from deskhand_runner.platform.notifications.addresses import Address
from deskhand_runner.platform.notifications.senders import UNANSWERED, Message, send
from deskhand_service.background import first_of, until_set_back
from deskhand_service.encryption import Vault
from deskhand_service.reach import own_url

WAITS = [timedelta(minutes=minutes) for minutes in (1, 2, 5, 15, 30, 60, 120, 240, 480, 480)]


def address_of(vault: Vault, row: ChannelRow) -> Address:
    return Address(row.kind, vault.open(row.sealed_address), vault.open(row.sealed_secret), row.place)


@dataclass(frozen=True)
class Notifier:
    context: Context
    _channels: defaultdict[str, asyncio.Lock] = field(default_factory=lambda: defaultdict(asyncio.Lock))
    """A chat robot takes only so many messages at a time."""

    async def send(self, id: str, channel_id: str) -> None:
        clock, db = self.context.clock, self.context.db
        while (sending := await db.read(lambda it: it.get(SendingRow, (id, channel_id)))) and sending.due_at:
            await first_of(clock.sleep_until(sending.due_at), until_set_back(clock, sending.due_at - 2 * max(WAITS)))
            async with self._channels[channel_id]:
                if booked := await db.write(_book_the_next_try, sending, clock.now()):
                    await db.write(_note, id, channel_id, await self._try(*booked))

    async def _try(self, row: NotificationRow, channel: ChannelRow) -> str | None:
        settings = self.context.settings
        message = Message(row.id, row.kind, row.title, row.text, own_url(settings) + row.path)
        files = await self.context.db.read(_files_of, row) if channel.kind == "email" and row.files else {}
        return await send(settings, address_of(self.context.vault, channel), message, self.context.clock.now(), files)


def _files_of(session: Session, row: NotificationRow) -> dict[str, bytes]:
    stored = (session.get(ReportFileRow, (file.run_id, file.name)) for file in row.files)
    return {file.name: file.data for file in stored if file}


def _book_the_next_try(session: Session, seen: SendingRow, now: datetime) -> tuple[NotificationRow, ChannelRow] | None:
    """Before this one is made, so a crash in between loses nothing. None if another replica has made it."""
    row = session.get(SendingRow, (seen.notification_id, seen.channel_id), with_for_update=True)
    if row is None or row.tries != seen.tries:
        return None
    row.due_at = now + WAITS[row.tries] if row.tries < len(WAITS) else None
    row.tries, row.problem = row.tries + 1, row.problem or "No answer yet."
    return session.get_one(NotificationRow, row.notification_id), session.get_one(ChannelRow, row.channel_id)


def _note(session: Session, notification_id: str, channel_id: str, problem: str | None) -> None:
    row = update(SendingRow).filter_by(notification_id=notification_id, channel_id=channel_id)
    if problem == UNANSWERED:  # It is likely to have arrived, and every further try would be one more copy.
        session.exec(row.filter_by(problem=UNANSWERED).values(due_at=None))
    session.exec(row.values(problem=problem) if problem else row.values(problem=None, due_at=None))
