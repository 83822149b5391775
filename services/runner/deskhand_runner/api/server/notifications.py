"""The API for notifications and their channels."""

import asyncio
from typing import Any

from sqlmodel import Session, col, select, update

from deskhand_contracts.common import Diagnosis, Page
from deskhand_contracts.notifications import (
    Channel,
    ChannelChange,
    NewChannel,
    Notification,
    NotificationFilter,
    Sending,
)
from deskhand_runner.api.paging import page_of
from deskhand_runner.db.rows import get
from deskhand_runner.db.tables import ChannelRow, NotificationRow, SendingRow
from deskhand_runner.platform.context import Context
from deskhand_runner.platform.notifications.addresses import read_address
from deskhand_runner.platform.notifications.outbox import THE_DEFAULT
from deskhand_runner.platform.notifications.senders import Message, send
from deskhand_runner.platform.workspaces.queries import DEFAULT, find_workspace
from deskhand_runner.workers.notification_delivery import address_of
from deskhand_service.app import API
from deskhand_service.errors import Conflict, Invalid
from deskhand_service.ids import new_id
from deskhand_service.reach import own_url
from deskhand_service.routes import Routes

route = Routes(API, "Notifications")


@route("GET", "/notifications")
async def list_notifications(context: Context, query: NotificationFilter, tied_to: str | None) -> Page[Notification]:
    def view(session: Session, row: NotificationRow) -> Notification:
        sendings = select(SendingRow, ChannelRow.name).join(ChannelRow).where(SendingRow.notification_id == row.id)
        return Notification(**row.model_dump(), sendings=[_sending(it, name) for it, name in session.exec(sendings)])

    rows = select(NotificationRow).filter_by(is_read=False) if query.unread else select(NotificationRow)
    rows = rows.filter_by(subject_id=tied_to) if tied_to else rows
    return await page_of(context, rows, NotificationRow.id, query, view)


@route("POST", "/notifications/read", scope="answer")
async def read_notifications(context: Context) -> None:
    """Marks them all as read."""
    await context.db.write(lambda s: s.exec(update(NotificationRow).filter_by(is_read=False).values(is_read=True)))


@route("GET", "/channels")
async def list_channels(context: Context) -> Page[Channel]:
    rows = await context.db.read(lambda s: s.exec(select(ChannelRow).order_by(col(ChannelRow.id).desc())).all())
    return Page(items=list(map(_view, rows)))


@route("POST", "/channels", 201)
async def add_channel(context: Context, body: NewChannel) -> Channel:
    """Its address is never shown again."""
    address = await asyncio.to_thread(read_address, body.address, body.secret)

    def add(session: Session) -> Channel:
        name = body.name or (address.place if address.kind == "other" else address.kind)
        others = _others(session, "", name)
        row = ChannelRow(
            id=new_id("cha"),
            name=name,
            kind=address.kind,
            place=address.place,
            is_default=not others if body.is_default is None else body.is_default,
            sealed_address=context.vault.seal(address.url),
            sealed_secret=context.vault.seal(address.secret),
        )
        session.add(row)
        return _view(row)

    return await context.db.write(add)


@route("PATCH", "/channels/{id}")
async def change_channel(context: Context, id: str, body: ChannelChange) -> Channel:
    def change(session: Session) -> Channel:
        row = get(session, ChannelRow, id)
        _others(session, id, body.name or row.name)
        return _view(row.sqlmodel_update(body.model_dump(exclude_none=True)))

    return await context.db.write(change)


@route("POST", "/channels/{id}/test")
async def test_channel(context: Context, id: str) -> Diagnosis:
    """Sends it one message now."""
    row = await context.db.read(get, ChannelRow, id)
    message = Message(new_id("not"), "test", "A test from Deskhand", "This channel works.", own_url(context.settings))
    problem = await send(context.settings, address_of(context.vault, row), message, context.clock.now())
    return Diagnosis(subject=row.name, ok=problem is None, detail=problem or "It took the message.")


@route("DELETE", "/channels/{id}")
async def delete_channel(context: Context, id: str) -> None:
    await context.db.write(lambda session: session.delete(get(session, ChannelRow, id)))


def _others(session: Session, id: str, name: str) -> list[str]:
    """The other channels' names, which must not include this one's."""
    if name.casefold() in THE_DEFAULT:
        raise Invalid(f"'{name}' stands for the default channels. Give this one another name.")
    find_workspace(session, DEFAULT, lock=True)  # One at a time, so that the check holds.
    names = list(session.exec(select(ChannelRow.name).where(ChannelRow.id != id)))
    if name.casefold() in map(str.casefold, names):
        raise Conflict(f"There is a channel '{name}' already. Give this one another name.")
    return names


def _view(row: ChannelRow) -> Channel:
    return Channel.model_validate(row, from_attributes=True)


def _sending(row: SendingRow, channel: str) -> Sending:
    state: Any = "waiting" if row.due_at else "failed" if row.problem else "sent"
    return Sending(channel=channel, state=state, tries=row.tries, problem=row.problem)
