"""The API for inviting, joining and removing other computers."""

from sqlmodel import Session, select

from deskhand_contracts.common import Page, Paging
from deskhand_contracts.peers import Invitation, Invite, InviteLink, IssuedInvite, JoinTeam, NewInvite
from deskhand_contracts.scheduler import SchedulerClient
from deskhand_contracts.teams import Team
from deskhand_runner.api.paging import page_of
from deskhand_runner.api.teams.routes import get_team
from deskhand_runner.db.rows import get
from deskhand_runner.db.tables import InviteRow, PeerRow, TeamRow
from deskhand_runner.platform.context import Context
from deskhand_runner.runs.service import Runs
from deskhand_runner.teams.queries import roster_of
from deskhand_runner.teams.remote import guests, joining
from deskhand_service.app import API
from deskhand_service.errors import NotFound
from deskhand_service.reach import own_url
from deskhand_service.routes import Routes

route = Routes(API, "Teams across computers")


@route("POST", "/teams/{id}/invites", 201)
async def invite_to_team(context: Context, id: str, body: NewInvite) -> IssuedInvite:
    """A link with which any number of colleagues can join, until it expires or is revoked."""
    return await context.db.write(guests.issue_invite, context.clock.now(), own_url(context.settings), id, body)


@route("GET", "/teams/{id}/invites")
async def list_invites(context: Context, id: str, query: Paging) -> Page[Invite]:
    """Those that still work, without their links."""
    await context.db.read(get, TeamRow, id)
    rows = select(InviteRow).filter_by(team_id=id).where(InviteRow.expires_at > context.clock.now())
    return await page_of(context, rows, InviteRow.id, query, lambda _, row: Invite(**row.model_dump()))


@route("DELETE", "/teams/{id}/invites/{invite_id}")
async def revoke_invite(context: Context, id: str, invite_id: str) -> None:
    """Those who have joined with it stay."""

    def revoke(session: Session) -> None:
        get(session, TeamRow, id, lock=True)
        if (invite := session.get(InviteRow, invite_id)) is None or invite.team_id != id:
            raise NotFound(f"This team has no invite '{invite_id}'.")
        session.delete(invite)

    await context.db.write(revoke)


@route("DELETE", "/teams/{id}/peers/{peer_id}")
async def remove_peer(context: Context, id: str, peer_id: str) -> None:
    """Removes a computer with its members, and revokes its credential and the invite that it came by."""

    def remove(session: Session) -> None:
        roster = roster_of(session, id, lock=True)
        if (peer := session.get(PeerRow, peer_id)) is None or peer.team_id != id:
            raise NotFound(f"This team has no peer '{peer_id}'.")
        if invite := session.get(InviteRow, peer.invite_id):
            session.delete(invite)
        guests.dismiss(session, context.clock.now(), roster, peer)

    await context.db.write(remove)


@route("POST", "/invitations")
async def read_invitation(context: Context, body: InviteLink) -> Invitation:
    """Asks a link's host which team it invites to. Nothing is joined."""
    return await joining.read_invitation(context, body.link)


@route("POST", "/joined-teams", 201)
async def join_team(context: Context, runs: Runs, scheduler: SchedulerClient, body: JoinTeam) -> Team:
    """Joins a team on another computer. It is then among the teams, and deleting it there leaves it."""
    return await get_team(context, scheduler, await joining.join(context, runs, body))
