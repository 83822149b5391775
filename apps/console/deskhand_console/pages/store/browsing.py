"""Finding a package in the stores, and installing it."""

from starlette.responses import Response

from deskhand_console.language import _
from deskhand_console.routing import Pages
from deskhand_console.visit import Visit
from deskhand_contracts.digital_humans import DigitalHuman, DigitalHumanFilter
from deskhand_contracts.stores import Installation, Search

OFFERS_A_PAGE = 24

page = Pages("/stores")


@page("GET")
async def browse(visit: Visit) -> Response:
    asked = {name: value for name in ("q", "category", "store_id") if (value := visit.query(name))}
    paging = {"locale": visit.locale, "limit": OFFERS_A_PAGE, "after": visit.query("after")}
    offers = await visit.api.offers(Search.model_validate(asked | paging))
    return await visit.show(
        "store/browse.html",
        asked=asked,
        offers=offers,
        stores=await visit.api.stores(),
        everyone=await _from_a_store(visit),
    )


@page("GET", "/{id}/offers/{slug:path}")
async def offer(visit: Visit, id: str, slug: str) -> Response:
    return await visit.show(
        "store/offer.html",
        offer=await visit.api.offer(id, slug, visit.locale),
        names=[it.name for it in await visit.api.names(visit.locale)],
        workspaces=await visit.api.workspaces(),
        everyone=await _from_a_store(visit),
    )


@page("POST", "/{id}/install")
async def install(visit: Visit, id: str) -> Response:
    wanted = Installation(**{name: visit.value(name) for name in ("slug", "digest", "workspace", "name")})
    if visit.text("type") != "automation":
        await visit.api.install_addon_from_store(id, wanted)
        return visit.done(_("Installed."), to="/workspaces#addons")
    it = await visit.api.install_from_store(id, wanted)
    return visit.done(_("Installed. It rehearses until you let it act."), to=f"/digital-humans/{it.id}")


async def _from_a_store(visit: Visit) -> list[DigitalHuman]:
    wanted = DigitalHumanFilter(only="from_a_store", limit=500, locale=visit.locale)
    return (await visit.api.page_of_digital_humans(wanted)).items
