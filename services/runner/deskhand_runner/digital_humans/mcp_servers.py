"""Which package stands behind each MCP server that a Digital Human requires."""

import shlex
from typing import NamedTuple

from sqlmodel import Session, select

from deskhand_contracts.permissions import McpServer
from deskhand_dhp.package import Package
from deskhand_runner.db.tables import AddonRow, DigitalHumanRow
from deskhand_runner.digital_humans.permissions import Permissions, ServerPermission, not_allowed
from deskhand_runner.platform.context import Context
from deskhand_runner.platform.packages import Packages
from deskhand_sentences.catalogue import Say
from deskhand_service.errors import Conflict


class Required(NamedTuple):
    id: str
    package: Package | None
    is_bundled: bool

    def permission_in(self, permissions: Permissions) -> ServerPermission | None:
        """Consent is to the server's files, so it ends when they change."""
        permission = permissions.servers.get(self.id)
        return permission if permission and self.package and permission.digest == self.package.digest else None

    def view(self, permissions: Permissions) -> McpServer:
        if self.package is None or (server := self.package.spec.mcp_server) is None:
            return McpServer(id=self.id, state="missing", is_bundled=False)
        variables = [f"{name}={value}" for name, value in server.env.items()]
        line = " ".join([*variables, server.command, *map(shlex.quote, server.args)])
        return McpServer(
            id=self.id,
            state="allowed" if self.permission_in(permissions) else "needs_consent",
            is_bundled=self.is_bundled,
            digest=self.package.digest,
            description=self.package.spec.description,
            transport=server.transport,
            command="\n".join([line, *(f"{name}: {value}" for name, value in server.headers.items())]),
            config_schema=self.package.spec.config_schema,
            config_given=list(permissions.servers[self.id].config) if self.id in permissions.servers else [],
        )


def addons_in(session: Session, workspace_id: str, type: str) -> dict[str, AddonRow]:
    rows = select(AddonRow).filter_by(workspace_id=workspace_id, type=type).order_by(AddonRow.name)
    return {row.name: row for row in session.exec(rows)}


async def required_by(context: Context, packages: Packages, workspace_id: str, package: Package) -> list[Required]:
    found = []
    for id in package.spec.requires.servers:
        if id in package.servers:
            found.append(Required(id, package.servers[id], is_bundled=True))
        else:
            row = (await context.db.read(addons_in, workspace_id, "mcp")).get(id.rpartition("/")[2])
            found.append(Required(id, await packages.get(row.digest) if row else None, is_bundled=False))
    return found


def check_allowed(row: DigitalHumanRow, permissions: Permissions, servers: list[Required]) -> None:
    """Without a server that it requires, a run would do part of its work and report it as the whole."""
    if lacking := [it.id for it in servers if not it.permission_in(permissions)]:
        raise Conflict(Say.CANNOT_START(name=row.name, why=not_allowed(lacking)))
