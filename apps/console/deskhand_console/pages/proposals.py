"""A proposal has a page of its own, to link to. Opening it confirms nothing."""

from starlette.responses import Response

from deskhand_console.language import _
from deskhand_console.routing import Pages
from deskhand_console.visit import Visit
from deskhand_contracts.proposals import Proposal

page = Pages("/proposals/{id}")


async def open_proposals(visit: Visit) -> list[Proposal]:
    return await visit.api.proposals("open") if visit.may("manage") else []


@page("GET", is_live=True)
async def proposal_page(visit: Visit, id: str) -> Response:
    return await visit.show("proposal.html", proposal=await visit.api.proposal(id))


@page("POST", "/confirm")
async def confirm(visit: Visit, id: str) -> Response:
    proposal = await visit.api.confirm_proposal(id)
    if proposal.action == "install":
        return visit.done(_("Imported. It rehearses until you let it act."), to=f"/digital-humans/{proposal.target_id}")
    return visit.done(_("Confirmed."))


@page("POST", "/decline")
async def decline(visit: Visit, id: str) -> Response:
    await visit.api.decline_proposal(id)
    return visit.done(_("Declined."))
