"""Workspaces."""

from collections import Counter

from starlette.responses import Response

from deskhand_console.language import _
from deskhand_console.routing import Pages
from deskhand_console.visit import Visit

page = Pages("/workspaces")


@page("GET", is_live=True)
async def workspaces(visit: Visit) -> Response:
    members = Counter(it.workspace_id for it in await visit.api.names())
    return await visit.show(
        "server/workspaces.html",
        workspaces=await visit.api.workspaces(),
        members=members,
        addons=await visit.api.addons(),
    )


@page("POST")
async def add(visit: Visit) -> Response:
    await visit.api.add_workspace(visit.text("name"))
    return visit.done(_("Saved."), fields={"name": ""})


@page("POST", "/{id}/delete")
async def delete(visit: Visit, id: str) -> Response:
    await visit.api.delete_workspace(id)
    return visit.done(_("Deleted. Its folder stays on disk."))
