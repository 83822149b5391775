"""Notifications, and the channels that carry them."""

import re
from urllib.parse import urlencode

from starlette.responses import Response

from deskhand_console.language import _
from deskhand_console.routing import Pages
from deskhand_console.visit import Visit
from deskhand_contracts.notifications import ChannelChange, NewChannel, NotificationFilter
from deskhand_dhp.findings import Finding
from deskhand_sentences.catalogue import Say
from deskhand_service.errors import Invalid

page = Pages()


@page("GET", "/notifications", is_live=True)
async def notifications(visit: Visit) -> Response:
    latest = await visit.api.notifications(NotificationFilter(limit=20, after=visit.query("after")))
    return await visit.show("notifications.html", notifications=latest)


@page("POST", "/notifications/read")
async def mark_read(visit: Visit) -> Response:
    await visit.api.mark_notifications_read()
    return visit.done()


@page("GET", "/channels", is_live=True)
async def channels(visit: Visit) -> Response:
    return await visit.show("server/channels.html", channels=await visit.api.channels())


@page("POST", "/channels")
async def add(visit: Visit) -> Response:
    await visit.api.add_channel(
        NewChannel(address=visit.text("address"), secret=visit.text("secret"), name=visit.value("name"))
    )
    return visit.done(_("Saved."), fields=dict.fromkeys(("address", "secret", "name"), ""))


@page("POST", "/channels/email")
async def add_email(visit: Visit) -> Response:
    mailbox, server = visit.text("mailbox").strip(), visit.text("server").strip()
    if not re.fullmatch(r"[\w.-]+(:\d{1,5})?", server):
        raise Invalid(errors=[Finding(field="server", message=Say.MISSPELLED())])
    query = urlencode({"user": mailbox, "from": mailbox, "to": visit.value("to") or mailbox})
    await visit.api.add_channel(NewChannel(address=f"mailtos://{server}?{query}", secret=visit.text("password")))
    return visit.done(_("Saved."), fields=dict.fromkeys(("mailbox", "password", "server", "to"), ""))


@page("POST", "/channels/{id}/test")
async def test(visit: Visit, id: str) -> Response:
    return await visit.outcome("test.html", found=await visit.api.test_channel(id))


@page("POST", "/channels/{id}/default")
async def set_default(visit: Visit, id: str) -> Response:
    await visit.api.change_channel(id, ChannelChange(is_default=visit.value("is_default")))
    return visit.done(_("Saved."))


@page("POST", "/channels/{id}/delete")
async def delete(visit: Visit, id: str) -> Response:
    await visit.api.delete_channel(id)
    return visit.done(_("Deleted."))
