"""Empties the outbox. Channels are served side by side."""

import asyncio
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement
from sqlmodel import Session, col, func, select, update

from deskhand_runner.db.tables import ChannelRow, NotificationRow, SendingRow
from deskhand_runner.platform.context import Runner
from deskhand_runner.platform.notifications.addresses import Address
from deskhand_runner.platform.notifications.senders import Message, send
from deskhand_service.encryption import Vault
from deskhand_service.reach import own_url

LOOK_EVERY = timedelta(minutes=1)
WAITS = [timedelta(minutes=minutes) for minutes in (1, 2, 5, 15, 30, 60, 120, 240, 480, 480)]
AT_ONCE = 20


def address_of(vault: Vault, row: ChannelRow) -> Address:
    return Address(row.kind, vault.open(row.sealed_address), vault.open(row.sealed_secret), row.place)


async def deliver(runner: Runner) -> datetime | None:
    due = select(ChannelRow).join(SendingRow).where(_is_due(runner.clock.now())).distinct()
    channels = await runner.database.read(lambda session: session.exec(due).all())
    await asyncio.gather(*(_serve(runner, channel) for channel in channels))
    return await runner.database.read(lambda session: session.exec(select(func.min(SendingRow.due_at))).one())


async def _serve(runner: Runner, channel: ChannelRow) -> None:
    for _ in range(AT_ONCE):
        if (row := await runner.database.write(_claim, channel.id, runner.clock.now())) is None:
            return
        message = Message(row.id, row.kind, row.title, row.text, own_url(runner.settings) + row.path)
        problem = await send(runner.settings, address_of(runner.vault, channel), message, runner.clock.now())
        await runner.database.write(_note, row.id, channel.id, problem)
        if problem:
            return


def _is_due(now: datetime) -> ColumnElement[bool]:
    """A try that is further off than any wait was booked by a clock that was ahead."""
    return (col(SendingRow.due_at) <= now) | (col(SendingRow.due_at) > now + 2 * max(WAITS))


def _claim(session: Session, channel_id: str, now: datetime) -> NotificationRow | None:
    """The next try is booked before this one is made, so a crash in between loses nothing."""
    due = select(SendingRow).where(SendingRow.channel_id == channel_id, _is_due(now))
    row = session.exec(due.order_by(SendingRow.notification_id).limit(1).with_for_update(skip_locked=True)).first()
    if row is None:
        return None
    row.due_at = now + WAITS[row.tries] if row.tries < len(WAITS) else None
    row.tries, row.problem = row.tries + 1, row.problem or "No answer yet."
    return session.get(NotificationRow, row.notification_id)


def _note(session: Session, notification_id: str, channel_id: str, problem: str | None) -> None:
    row = update(SendingRow).filter_by(notification_id=notification_id, channel_id=channel_id)
    session.exec(row.values(problem=problem) if problem else row.values(problem=None, due_at=None))
