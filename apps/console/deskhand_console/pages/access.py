"""Who can get in: remote access, paired devices, tokens, and the audit trail."""

from starlette.responses import Response

from deskhand_console.formats import name_of
from deskhand_console.language import _
from deskhand_console.qr import qr_code
from deskhand_console.routing import Pages
from deskhand_console.visit import Visit
from deskhand_contracts.access import NewLink, NewToken

page = Pages()


@page("GET", "/access", is_live=True)
async def access(visit: Visit) -> Response:
    tokens = await visit.api.tokens()
    names = {it.id: name_of(it) for it in await visit.api.names(visit.locale)}
    names |= {team.id: _("The team {name}", name=name_of(team)) for team in await visit.api.teams()}
    return await visit.show("server/access.html", tokens=tokens, names=names)


@page("POST", "/access/pair")
async def pair(visit: Visit) -> Response:
    wanted = NewLink.model_validate({"name": visit.text("name"), "scopes": visit.text("scopes").split()})
    link = await visit.api.sign_in_link(wanted)
    url = link.pairing_url or f"{str(visit.request.base_url).rstrip('/')}{link.path}"
    return await visit.outcome("pairing.html", url=url, qr_code=qr_code(url), expires_at=link.expires_at)


@page("POST", "/access/tokens")
async def add_token(visit: Visit) -> Response:
    wanted = NewToken(
        name=visit.text("name"),
        scopes=visit.values("scopes"),
        tied_to=visit.value("tied_to"),
        expires_in_days=visit.value("expires_in_days"),
    )
    return await visit.outcome("token.html", issued=await visit.api.add_token(wanted))


@page("POST", "/access/tokens/{id}/revoke")
async def revoke(visit: Visit, id: str) -> Response:
    await visit.api.revoke_token(id)
    return visit.done(_("Revoked."))


@page("GET", "/audit", is_live=True)
async def audit(visit: Visit) -> Response:
    return await visit.show("server/audit.html", entries=await visit.api.audit(after=visit.query("after")))
