"""The ledger, and what can be done about one write."""

from starlette.responses import Response

from deskhand_console.downloads import download
from deskhand_console.language import _
from deskhand_console.routing import Pages
from deskhand_console.visit import Visit

page = Pages()


@page("GET", "/digital-humans/{id}/ledger", is_live=True)
async def ledger(visit: Visit, id: str) -> Response:
    it, writes = await visit.digital_human(id), await visit.api.page_of_ledger(id, visit.query("after"))
    return await visit.show("digital_human/ledger.html", it=it, writes=writes)


@page("GET", "/digital-humans/{id}/ledger.xlsx")
async def ledger_as_xlsx(visit: Visit, id: str) -> Response:
    return download(*await visit.api.ledger_as_xlsx(id))


@page("POST", "/writes/{id}/release")
async def release(visit: Visit, id: str) -> Response:
    await visit.api.release(id)
    return visit.done(_("Released. It may be acted on again."))


@page("POST", "/writes/{id}/mark-as-read")
async def mark_as_read(visit: Visit, id: str) -> Response:
    await visit.api.mark_as_read(id, confirm=bool(visit.text("confirm")))
    return visit.done(_("From now on, this request leaves in every mode."))
