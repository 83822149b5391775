"""Sharing a Digital Human, and what became of what was submitted."""

import asyncio

from starlette.responses import Response

from deskhand_console.downloads import download
from deskhand_console.language import _
from deskhand_console.routing import Pages
from deskhand_console.uploads import uploaded_package
from deskhand_console.visit import Visit
from deskhand_contracts.client import ServiceError
from deskhand_contracts.publishing import Publication
from deskhand_contracts.stores import OWN_STORE, NewSubmission, Store
from deskhand_dhp.disclosures import disclosures
from deskhand_dhp.files import MAX_PACKED_BYTES, write_zip
from deskhand_dhp.package import read_package
from deskhand_dhp.sharing import shareable

page = Pages()


@page("GET", "/digital-humans/{id}/share")
async def share(visit: Visit, id: str) -> Response:
    policy, names = bool(visit.query("policy")), visit.query("names") or ""
    return await visit.show(
        "digital_human/share.html",
        it=await visit.digital_human(id),
        policy=policy,
        names=names,
        disclosures=await visit.api.disclosures(id, policy=policy, names=names),
        stores=await _open_to_us(visit),
    )


@page("GET", "/digital-humans/{id}/export")
async def export(visit: Visit, id: str) -> Response:
    return download(*await visit.api.export(id, policy=bool(visit.query("policy"))))


@page("POST", "/digital-humans/{id}/submit")
async def submit(visit: Visit, id: str) -> Response:
    wanted = NewSubmission(store_id=visit.value("store_id"), policy=bool(visit.value("policy")))
    return await visit.outcome("receipt.html", receipt=await visit.api.submit_digital_human(id, wanted))


@page("GET", "/stores/publications")
async def publications(visit: Visit) -> Response:
    async def at(store: Store) -> tuple[Store, list[Publication], str | None]:
        try:
            return store, await visit.api.publications(store.id), None
        except ServiceError as error:
            return store, [], str(error)

    return await visit.show(
        "store/publications.html", by_store=await asyncio.gather(*map(at, await _open_to_us(visit)))
    )


@page("POST", "/stores/publications", max_form_bytes=MAX_PACKED_BYTES)
async def submit_file(visit: Visit) -> Response:
    """What it gives away is shown first."""
    files = await uploaded_package(visit)
    package = await asyncio.to_thread(lambda: shareable(read_package(files)))
    if visit.text("seen") != package.digest and (found := await asyncio.to_thread(disclosures, package)):
        return await visit.outcome("disclosures.html", disclosures=found, digest=package.digest)
    archive = await asyncio.to_thread(write_zip, package.files)
    return await visit.outcome("receipt.html", receipt=await visit.api.submit(visit.text("store_id"), archive))


@page("POST", "/stores/{id}/unpublish")
async def unpublish(visit: Visit, id: str) -> Response:
    await visit.api.unpublish(id, visit.text("slug"))
    return visit.done(_("Unpublished. Those who have installed it keep it."))


@page("POST", "/stores/{id}/relist")
async def relist(visit: Visit, id: str) -> Response:
    await visit.api.relist(id, visit.text("slug"))
    return visit.done(_("It is published again."))


async def _open_to_us(visit: Visit) -> list[Store]:
    return [store for store in await visit.api.stores() if store.id == OWN_STORE or store.has_token]
