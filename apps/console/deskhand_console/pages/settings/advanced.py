"""What few owners need: sites, the policy as YAML, secrets, the shell, folders and MCP servers."""

from starlette.responses import Response

from deskhand_console.formats import fingerprint
from deskhand_console.language import _
from deskhand_console.routing import Pages
from deskhand_console.visit import Visit
from deskhand_contracts.digital_humans import DigitalHumanChange
from deskhand_dhp.package import read_policy, write_policy
from deskhand_service.errors import Conflict

page = Pages("/digital-humans/{id}")


@page("GET", "/settings/advanced", is_live=True)
async def advanced_page(visit: Visit, id: str) -> Response:
    it, servers = await visit.digital_human(id), await visit.api.mcp_servers(id) if visit.may("manage") else []
    return await visit.show("digital_human/settings/advanced.html", it=it, servers=servers)


@page("POST", "/policy")
async def save_policy(visit: Visit, id: str) -> Response:
    text = visit.text("policy")
    if fingerprint(write_policy((await visit.digital_human(id)).policy)) != visit.text("seen"):
        raise Conflict(_("It was changed elsewhere since you opened it. Copy your text, and reload the page."))
    it = await visit.api.change(
        id, DigitalHumanChange(policy=read_policy(text.encode(), "policy") if text.strip() else None)
    )
    return visit.done(_("Saved."), fields={"seen": fingerprint(write_policy(it.policy))})


@page("POST", "/origins")
async def allow_origin(visit: Visit, id: str) -> Response:
    await visit.api.allow_origin(id, visit.text("origin"))
    return visit.done(_("That site is open to it now."))


@page("POST", "/origins/close")
async def close_origin(visit: Visit, id: str) -> Response:
    left = [origin for origin in (await visit.digital_human(id)).allowed_origins if origin != visit.text("origin")]
    await visit.api.change(id, DigitalHumanChange(allowed_origins=left))
    return visit.done(_("Saved."))


@page("POST", "/sites/forget")
async def forget_site_answer(visit: Visit, id: str) -> Response:
    await visit.api.forget_site_answer(id, visit.text("site"))
    return visit.done(_("You will be asked about it again."))


@page("POST", "/secrets")
async def save_secrets(visit: Visit, id: str) -> Response:
    await visit.api.change(id, DigitalHumanChange(secret_settings=visit.values("secret_settings")))
    return visit.done(_("Saved."))
