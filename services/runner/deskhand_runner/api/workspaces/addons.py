"""The API for add-ons, and for consent to an MCP server."""

from contextlib import ExitStack
from typing import Any

from sqlmodel import Session, col, select

from deskhand_contracts.common import Page
from deskhand_contracts.digital_humans import Placement
from deskhand_contracts.permissions import Addon, McpConsent, McpServer
from deskhand_dhp.config import change_config, missing_settings
from deskhand_dhp.files import MAX_PACKED_BYTES, Files
from deskhand_dhp.package import Package
from deskhand_dhp.store_format import skill_in
from deskhand_runner.db.rows import get
from deskhand_runner.db.tables import AddonRow, DigitalHumanRow
from deskhand_runner.digital_humans import effective, install, permissions
from deskhand_runner.digital_humans.mcp_servers import Required, addons_in, required_by
from deskhand_runner.digital_humans.permissions import ServerPermission, is_secret, permissions_of
from deskhand_runner.platform.context import Context
from deskhand_runner.platform.packages import Packages
from deskhand_runner.platform.workspaces.queries import find_workspace, folder_of
from deskhand_runner.platform.workspaces.skills import skill_shelf, skills_of_others
from deskhand_service.app import API
from deskhand_service.errors import Conflict, Invalid, NotFound
from deskhand_service.ids import new_id
from deskhand_service.routes import Routes, Upload

route = Routes(API, "Skills and MCP servers")


@route("GET", "/addons")
async def list_addons(context: Context) -> Page[Addon]:
    rows = await context.db.read(lambda s: s.exec(select(AddonRow).order_by(col(AddonRow.id).desc())).all())
    return Page(items=[Addon.model_validate(row, from_attributes=True) for row in rows])


@route("POST", "/addons", 201, MAX_PACKED_BYTES)
async def import_addon(context: Context, packages: Packages, upload: Upload, query: Placement) -> Addon:
    """A package of the type `skill` or `mcp`, or a zip of a folder with a SKILL.md. It replaces its namesake."""
    return await add(context, packages, await install.read_upload(upload), query.workspace)


@route("DELETE", "/addons/{id}")
async def delete_addon(context: Context, id: str) -> None:
    def remove(session: Session, on_disk: ExitStack) -> None:
        find_workspace(session, get(session, AddonRow, id).workspace_id, lock=True)
        _shelve(context, session, on_disk, row := get(session, AddonRow, id, lock=True), {})
        session.delete(row)

    await install.change(context, remove)


@route("GET", "/digital-humans/{id}/mcp-servers", scope="manage")
async def list_mcp_servers(context: Context, packages: Packages, id: str) -> Page[McpServer]:
    """Those that it requires. It is given no other."""
    row = await context.digital_human(id)
    granted = permissions_of(row, context.vault)
    return Page(items=[required.view(granted) for required in await _required(context, packages, row)])


@route("PUT", "/digital-humans/{id}/mcp-servers/{server:path}")
async def allow_mcp_server(context: Context, packages: Packages, id: str, server: str, body: McpConsent) -> McpServer:
    """From now on the server is started for this Digital Human's runs, in every mode."""
    servers = await _required(context, packages, await context.digital_human(id))
    required = next((it for it in servers if it.id == server), None)
    if required is None or (package := required.package) is None:
        raise NotFound(f"It requires no MCP server '{server}' that is bundled, or installed in its workspace.")
    if body.digest != package.digest:
        raise Conflict("The server is not the one that you were shown. Look at it again.")

    def allow(session: Session) -> McpServer:
        row, schema = get(session, DigitalHumanRow, id, lock=True), package.spec.config_schema
        granted = permissions_of(row, context.vault)
        config = change_config(schema, granted.servers[server].config if server in granted.servers else {}, body.config)
        inherited = effective.config(row, context.vault) if required.is_bundled else {}
        if missing := missing_settings(schema, inherited | config):
            raise Invalid(f"The server needs values for: {', '.join(missing)}.")
        secret = [
            it.key for it in schema if it.key in config and (it.type == "secret" or is_secret(it.key, config[it.key]))
        ]
        granted.servers[server] = ServerPermission(digest=package.digest, config=config, secret_keys=secret)
        permissions.keep(row, context.vault, granted)
        return required.view(granted)

    return await context.db.write(allow)


@route("DELETE", "/digital-humans/{id}/mcp-servers/{server:path}")
async def revoke_mcp_server(context: Context, id: str, server: str) -> None:
    """Its settings are forgotten too."""

    def revoke(session: Session) -> None:
        granted = permissions_of(row := get(session, DigitalHumanRow, id, lock=True), context.vault)
        granted.servers.pop(server, None)
        permissions.keep(row, context.vault, granted)

    await context.db.write(revoke)


async def add(context: Context, packages: Packages, package: Package, workspace: str | None) -> Addon:
    spec, name = package.spec, package.slug.rpartition("/")[2]
    if spec.type != "skill" and spec.type != "mcp":
        raise Invalid(f"An add-on's type is 'skill' or 'mcp', and this package's is '{spec.type}'.")
    if not name:
        raise Invalid("Its name is not in Latin letters, so it needs a store.slug to be required by.")
    if spec.type == "skill" and not skill_in(package):
        raise Invalid("The skill has no files and no skill_content.")
    await packages.put(package)

    def put(session: Session, on_disk: ExitStack) -> Addon:
        place = find_workspace(session, workspace, lock=True).id
        facts: dict[str, Any] = spec.model_dump(include={"type", "version", "description"}) | {"digest": package.digest}
        known = addons_in(session, place, spec.type).get(name)
        row = known or AddonRow(id=new_id("add"), workspace_id=place, name=name, **facts)
        row.sqlmodel_update(facts)
        _shelve(context, session, on_disk, row, skill_in(package) if spec.type == "skill" else {})
        session.add(row)
        return Addon.model_validate(row, from_attributes=True)

    return await install.change(context, put)


def _shelve(context: Context, session: Session, on_disk: ExitStack, row: AddonRow, files: Files) -> None:
    shelf = on_disk.enter_context(skill_shelf(folder_of(context.settings, row.workspace_id)))
    old, others = {row.name: row.skill} if row.skill else {}, skills_of_others(session, row.workspace_id, row.id)
    row.skill = shelf.replace(row.id, old, {row.name: files} if files else {}, others).get(row.name)
    if row.skill and row.skill.folder != row.name:
        raise Conflict(f"The workspace has another skill '{row.name}', which a Digital Human or you put there.")


async def _required(context: Context, packages: Packages, row: DigitalHumanRow) -> list[Required]:
    if not row.spec.requires.servers:
        return []
    return await required_by(context, packages, row.workspace_id, await packages.get(row.digest))
