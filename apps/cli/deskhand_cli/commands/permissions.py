"""Commands that give a Digital Human what it does not have by itself."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from deskhand_cli.connection import Name, among, connected, find
from deskhand_cli.failure import Failure
from deskhand_cli.terminal import AsJson, Yes, confirm, given, paragraphs, show, table
from deskhand_contracts.digital_humans import DigitalHumanChange
from deskhand_contracts.permissions import Folder, McpConsent, McpServer, SearchChoice, Shell, ShellChange

Values = Annotated[list[str] | None, typer.Option(metavar="KEY=VALUE", help="KEY alone asks for it. KEY= removes it.")]


class Provider(StrEnum):
    SEARXNG = "searxng"
    BRAVE = "brave"
    NONE = "none"


async def shell(
    name: Name,
    granted: Annotated[bool | None, typer.Option("--on/--off", show_default=False)] = None,
    network: Annotated[bool | None, typer.Option(help="Commands then reach any address.", show_default=False)] = None,
    variable: Values = None,
    unsandboxed: Annotated[
        bool | None, typer.Option(help="Without bubblewrap, run commands as Deskhand's own user.", show_default=False)
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show, grant or take away the shell. A command is a write, so it runs only as the mode allows."""
    async with connected() as deskhand:
        it = await find(deskhand, name)
        change = given(network=network, unsandboxed=unsandboxed, variables=_values(variable) or None)
        if change and not (granted or it.shell):
            raise Failure("It has no shell. Add --on.")
        if change or granted is not None:
            it = await deskhand.change(
                it.id, DigitalHumanChange(shell=None if granted is False else ShellChange(**change))
            )
    show(as_json, it.shell, _described(it.shell))


async def folders(
    name: Name,
    add: Annotated[Path | None, typer.Option(help="A folder on the server.")] = None,
    writable: Annotated[bool, typer.Option("--writable", help="The shell may change it.")] = False,
    remove: Path | None = None,
    as_json: AsJson = False,
) -> None:
    """List, allow or close the folders that it may read and watch, beside its workspace."""
    new, old = (_whole(path) for path in (add, remove))
    async with connected() as deskhand:
        it = await find(deskhand, name)
        if old and old not in (folder.path for folder in it.folders):
            raise Failure(f"{old} is not among its folders.")
        if new or old:
            kept = [folder for folder in it.folders if folder.path not in (new, old)]
            kept += [Folder(path=new, writable=writable)] if new else []
            it = await deskhand.change(it.id, DigitalHumanChange(folders=kept))
    rows = [(folder.path, ("yes" if folder.writable else "")) for folder in it.folders]
    show(as_json, {"items": it.folders}, table(["Folder", "Writable"], rows) if rows else "It has only its workspace.")


async def mcp(
    name: Name,
    allow: Annotated[str | None, typer.Option(metavar="SERVER", help="Consent to it being started.")] = None,
    setting: Values = None,
    revoke: Annotated[str | None, typer.Option(metavar="SERVER")] = None,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """List the MCP servers that it requires, and consent to them."""
    async with connected() as deskhand:
        id = (await find(deskhand, name)).id
        servers = {server.id: server for server in await deskhand.mcp_servers(id)}
        if (wanted := allow or revoke) and wanted not in servers:
            raise Failure(f"It requires no server '{wanted}'. It requires: {', '.join(servers) or 'none'}.")
        if allow:
            if not (digest := servers[allow].digest):
                raise Failure(f"'{allow}' is not installed in its workspace. Import its package first.")
            confirm(_server(servers[allow]), "It is started for every run, even a rehearsal. Allow it?", yes)
            await deskhand.allow_mcp_server(id, allow, McpConsent(digest=digest, config=_values(setting)))
        if revoke:
            await deskhand.revoke_mcp_server(id, revoke)
        items = await deskhand.mcp_servers(id)
    show(as_json, {"items": items}, paragraphs(*map(_server, items)) or "It requires none.")


async def addons(
    remove: Annotated[str | None, typer.Option(metavar="NAME", help="Its name, or its id.")] = None,
    as_json: AsJson = False,
) -> None:
    """List or remove the workspaces' skills and MCP servers. `deskhand import` adds one."""
    async with connected() as deskhand:
        if remove:
            await deskhand.delete_addon(among(await deskhand.addons(), remove, "add-on", "deskhand addons").id)
        items, places = await deskhand.addons(), {it.id: it.name for it in await deskhand.workspaces()}
    rows = [(it.name, it.type, it.version, places[it.workspace_id], it.id) for it in items]
    show(as_json, {"items": items}, table(["Name", "Type", "Version", "Workspace", "Id"], rows) if rows else "None.")


async def search_provider(
    provider: Annotated[Provider | None, typer.Argument(show_default=False)] = None,
    url: Annotated[str | None, typer.Option(help="Of your SearXNG server.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show, or set and try, what `web_search` uses. For Brave it asks for the API key."""
    async with connected() as deskhand:
        tried = None
        if provider == Provider.NONE:
            await deskhand.clear_search_provider()
        elif provider:
            key = typer.prompt("API key", hide_input=True, err=True) if provider == Provider.BRAVE else None
            await deskhand.set_search_provider(
                SearchChoice.model_validate({"provider": provider, "url": url, "api_key": key})
            )
            tried = await deskhand.test_search_provider()
        now = await deskhand.search_provider()
    show(
        as_json, now, " ".join(filter(None, [now.provider or "None is set.", now.url, tried.detail if tried else None]))
    )
    raise typer.Exit(tried is not None and not tried.ok)


def _values(pairs: list[str] | None) -> dict[str, Any]:
    values = {}
    for key, has_value, value in (pair.partition("=") for pair in pairs or []):
        values[key] = (value if has_value else typer.prompt(key, hide_input=True, err=True)) or None
    return values


def _whole(path: Path | None) -> str | None:
    return str(path.expanduser().resolve()) if path else None


def _described(granted: Shell | None) -> str:
    if granted is None:
        return "It has no shell."
    if not (granted.has_sandbox or granted.unsandboxed):
        return "The shell stays off: bubblewrap does not work on the server. Install it, or accept --unsandboxed."
    reach = (
        f"in a sandbox, with {'the' if granted.network else 'no'} network" if granted.has_sandbox else "with no sandbox"
    )
    return f"It has the shell, {reach}. Its variables: {', '.join(granted.variables) or 'none'}."


def _server(it: McpServer) -> str:
    settings = (
        f"{s.key}{' (set)' if s.key in it.config_given else ' (required)' if s.required else ''}"
        for s in it.config_schema
    )
    facts = {"About": it.description.strip(), it.transport: it.command, "Settings": ", ".join(settings)}
    return table([it.id, it.state.replace("_", " ")], [(name, value) for name, value in facts.items() if value])
