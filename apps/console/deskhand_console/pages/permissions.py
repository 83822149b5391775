"""The shell, folders, MCP servers, add-ons and the search provider."""

from typing import Any

from starlette.responses import Response

from deskhand_console.language import _
from deskhand_console.routing import Pages
from deskhand_console.visit import Visit
from deskhand_contracts.digital_humans import DigitalHumanChange
from deskhand_contracts.permissions import Folder, McpConsent, SearchChoice, ShellChange

page = Pages()


@page("POST", "/digital-humans/{id}/shell")
async def save_shell(visit: Visit, id: str) -> Response:
    variables: dict[str, str | None] = dict.fromkeys(visit.values("forget"))
    if name := visit.value("variable"):
        before = (await visit.digital_human(id)).shell
        # The form cannot show a value, so an empty field keeps the one that is stored.
        if visit.text("value") or before is None or name not in before.variables:
            variables[name] = visit.text("value")
    shell = ShellChange(network="network" in visit.form, unsandboxed="unsandboxed" in visit.form, variables=variables)
    await visit.api.change(id, DigitalHumanChange(shell=shell if "granted" in visit.form else None))
    return visit.done(_("Saved."), fields={"variable": "", "value": ""})


@page("POST", "/digital-humans/{id}/folders")
async def change_folders(visit: Visit, id: str) -> Response:
    path, is_closed = visit.text("path").strip(), "close" in visit.form
    folders = [folder for folder in (await visit.digital_human(id)).folders if folder.path != path]
    folders += [] if is_closed else [Folder(path=path, writable="writable" in visit.form)]
    await visit.api.change(id, DigitalHumanChange(folders=folders))
    return visit.done(_("Saved."), fields={} if is_closed else {"path": ""})


@page("POST", "/digital-humans/{id}/mcp-servers")
async def consent(visit: Visit, id: str) -> Response:
    if "revoke" in visit.form:
        await visit.api.revoke_mcp_server(id, visit.text("server"))
    else:
        typed: dict[str, Any] = {key[7:]: visit.value(key) for key in visit.form if key.startswith("config.")}
        config = {key: value for key, value in typed.items() if value}
        await visit.api.allow_mcp_server(
            id, visit.text("server"), McpConsent(digest=visit.text("digest"), config=config)
        )
    return visit.done(_("Saved."))


@page("POST", "/addons/{id}/delete")
async def delete_addon(visit: Visit, id: str) -> Response:
    await visit.api.delete_addon(id)
    return visit.done(_("Deleted."))


@page("POST", "/search-provider")
async def save_search_provider(visit: Visit) -> Response:
    if (provider := visit.value("provider")) is None:
        await visit.api.clear_search_provider()
        return visit.done(_("Saved."))
    field = "url" if provider == "searxng" else "api_key"
    await visit.api.set_search_provider(SearchChoice(provider=provider, **{field: visit.value(field)}))
    return await visit.outcome("test.html", found=await visit.api.test_search_provider())
