"""The stores that are browsed, and who may submit to ours."""

from starlette.responses import Response

from deskhand_console.downloads import download
from deskhand_console.language import _
from deskhand_console.routing import Pages
from deskhand_console.visit import Visit
from deskhand_contracts.stores import NewStore, StoreChange

page = Pages("/stores")


@page("GET", "/settings")
async def settings(visit: Visit) -> Response:
    return await visit.show(
        "store/settings.html", publishers=await visit.api.publishers(), stores=await visit.api.stores()
    )


@page("POST", "/add")
async def add_store(visit: Visit) -> Response:
    await visit.api.add_store(NewStore(url=visit.text("url"), name=visit.value("name"), token=visit.text("token")))
    return visit.done(_("Saved."), fields=dict.fromkeys(("url", "name", "token"), ""))


@page("POST", "/{id}/token")
async def set_token(visit: Visit, id: str) -> Response:
    await visit.api.change_store(id, StoreChange(token=visit.value("token")))
    return visit.done(_("Saved."), fields={"token": ""})


@page("POST", "/{id}/token/remove")
async def remove_token(visit: Visit, id: str) -> Response:
    await visit.api.change_store(id, StoreChange(token=""))
    return visit.done(_("Deleted."))


@page("POST", "/{id}/remove")
async def remove_store(visit: Visit, id: str) -> Response:
    await visit.api.remove_store(id)
    return visit.done(_("Deleted."))


@page("POST", "/publishers")
async def add_publisher(visit: Visit) -> Response:
    return await visit.outcome("token.html", issued=await visit.api.add_publisher(visit.text("name")))


@page("POST", "/publishers/{id}/renew")
async def renew_token(visit: Visit, id: str) -> Response:
    return await visit.outcome("token.html", issued=await visit.api.renew_publishers_token(id))


@page("POST", "/publishers/{id}/revoke")
async def revoke_token(visit: Visit, id: str) -> Response:
    await visit.api.revoke_publishers_token(id)
    return visit.done(_("Its token no longer works."))


@page("GET", "/copy")
async def static_copy(visit: Visit) -> Response:
    return download(*await visit.api.static_store())
