"""What a Digital Human still needs from this installation."""

from contextlib import suppress

from sqlmodel import Session, select

from deskhand_contracts.browser import BrowserClient
from deskhand_contracts.client import Unreachable
from deskhand_contracts.common import Page
from deskhand_contracts.notifications import Audience
from deskhand_dhp.needs import Need, needs_of
from deskhand_dhp.rules import INSTALLED_SKILLS
from deskhand_runner.db.tables import ChannelRow, DigitalHumanRow
from deskhand_runner.digital_humans import effective
from deskhand_runner.digital_humans.mcp_servers import required_by
from deskhand_runner.digital_humans.permissions import permissions_of
from deskhand_runner.digital_humans.triggers.sources import resolved_triggers
from deskhand_runner.platform.context import Context
from deskhand_runner.platform.notifications.outbox import audience_of, channels_for
from deskhand_runner.platform.packages import Packages
from deskhand_runner.platform.web_search import chosen
from deskhand_runner.platform.workspaces.queries import folder_of
from deskhand_service.app import API
from deskhand_service.routes import Routes

route = Routes(API, "Digital Humans")


@route("GET", "/digital-humans/{id}/needs")
async def list_needs(context: Context, packages: Packages, browser: BrowserClient, id: str) -> Page[Need]:
    """Settings, a login, the shell, a folder, a search provider, a channel, an MCP server or a skill."""
    row = await context.digital_human(id)
    package, permissions, is_signed_in = await packages.get(row.digest), permissions_of(row, context.vault), False
    with suppress(Unreachable):
        login = await browser.login(row.login_profile)
        is_signed_in = bool(login.signed_in_at or login.credentials)
    servers = await required_by(context, packages, row.workspace_id, package)
    allowed = {it.id for it in servers if it.permission_in(permissions)}

    def unmet(session: Session) -> list[Need]:
        skills = folder_of(context.settings, row.workspace_id) / INSTALLED_SKILLS

        def is_unmet(need: Need) -> bool:
            match need.kind:
                case "login":
                    return not is_signed_in and "browser" not in row.tools_off
                case "shell":
                    return not permissions.may_use_the_shell
                case "network":
                    return not permissions.shell_has_network
                case "search":
                    return chosen(session, context.vault) is None and "web" not in row.tools_off
                case "channel":
                    return not need.subject and session.exec(select(ChannelRow.id)).first() is None
                case "mcp":
                    return need.subject not in allowed
                case "skill":
                    return not (skills / need.subject).is_dir()
            return False

        return [*_by_the_owners_choices(session, context, row), *filter(is_unmet, needs_of(package))]

    return Page(items=await context.db.read(unmet))


def _by_the_owners_choices(session: Session, context: Context, row: DigitalHumanRow) -> list[Need]:
    """These follow from its settings as they are now, and not from the package alone."""
    triggers = [it for it in resolved_triggers(session, context, row.id) if it.is_enabled]
    named = audience_of(row).channels
    lacking = [name for name in named if not channels_for(session, Audience(system=False, channels=[name]))]
    return [
        *(Need(kind="setting", subject=key) for key in effective.missing(row, context.vault)),
        *(Need(kind="folder", subject=it.wanted_folder) for it in triggers if it.wanted_folder),
        *(Need(kind="channel", subject=name) for name in lacking),
    ]
