"""Commands for teams across computers."""

from typing import Annotated

import typer

from deskhand_cli.connection import connected, find
from deskhand_cli.failure import Failure
from deskhand_cli.teams.describing import describe_team
from deskhand_cli.teams.members import OthersMay
from deskhand_cli.teams.naming import TeamName, find_team
from deskhand_cli.teams.settings import Yes
from deskhand_cli.terminal import AsJson, brief, given, moment, say, show, table
from deskhand_contracts.peers import BroughtMember, JoinTeam, NewInvite


async def invite(
    team: TeamName,
    hours: Annotated[float | None, typer.Option(help="How long the link works.", show_default="72")] = None,
    as_json: AsJson = False,
) -> None:
    """Print a link with which colleagues join from their own Deskhands."""
    async with connected() as deskhand:
        issued = await deskhand.invite((await find_team(deskhand, team)).id, NewInvite(**given(hours=hours)))
    say(f"Whoever has it can join until {moment(issued.expires_at)}, with: deskhand team join 'LINK' NAME", err=True)
    show(as_json, issued, issued.link)


async def peers(
    team: TeamName,
    revoke: Annotated[str | None, typer.Option(metavar="ID", help="A computer, with its members, or a link.")] = None,
    as_json: AsJson = False,
) -> None:
    """List the computers that have joined and the links that still work, or revoke one."""
    async with connected() as deskhand:
        id = (await find_team(deskhand, team)).id
        if revoke:
            await (deskhand.revoke_invite if revoke.startswith("inv_") else deskhand.remove_peer)(id, revoke)
        joined, invites = (await deskhand.team(id)).peers, await deskhand.invites(id)
    rows = [(it.id, it.computer, "online" if it.is_online else f"last seen {moment(it.seen_at)}") for it in joined]
    rows += [(it.id, "(invite link)", f"expires {moment(it.expires_at)}") for it in invites]
    listing = table(["Id", "Computer", ""], rows) if rows else "None. Invite one with `deskhand team invite`."
    show(as_json, {"peers": joined, "invites": invites}, listing)


async def join(
    link: str,
    members: Annotated[
        list[str], typer.Argument(metavar="NAME...", help="Digital Humans, each as NAME or NAME=ALIAS.")
    ],
    duty: Annotated[str, typer.Option(help="A duty to suggest to the team's owner.")] = "",
    others_may: OthersMay = None,
    computer: Annotated[str | None, typer.Option(help="What the others call this one.")] = None,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Join a colleague's team. Your Digital Humans stay on this computer."""
    async with connected() as deskhand:
        brought = []
        for name, _, alias in (member.partition("=") for member in members):
            own = given(name=alias or None, others_may=others_may)
            brought.append(BroughtMember(digital_human_id=(await find(deskhand, name)).id, duty=duty, **own))
        if not yes:
            invitation = await deskhand.read_invitation(link)
            say(f"{invitation.name}, at {invitation.host}: {brief(invitation.goal, 400)}", err=True)
            question = "Your members will spend from your model, and may pass on their files and memory. Join?"
            typer.confirm(question, abort=True, err=True)
        team = await deskhand.join_team(JoinTeam(link=link, members=brought, computer=computer))
    show(as_json, team, describe_team(team))


async def leave(team: TeamName, as_json: AsJson = False) -> None:
    """Leave a team that you have joined. Your Digital Humans stay."""
    async with connected() as deskhand:
        if not (found := await find_team(deskhand, team)).host:
            raise Failure(f"{found.name} is your own team. `deskhand team dissolve` deletes it.")
        await deskhand.dissolve_team(found.id)
    show(as_json, {"id": found.id}, f"Left {found.name}.")
