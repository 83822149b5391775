"""Inviting other computers to a team, and joining a team of theirs."""

from starlette.responses import Response

from deskhand_console.language import _
from deskhand_console.routing import Pages
from deskhand_console.visit import Visit
from deskhand_contracts.peers import JOIN, JoinTeam, NewInvite
from deskhand_service.errors import Invalid

page = Pages()


@page("POST", "/teams/{id}/invites")
async def invite(visit: Visit, id: str) -> Response:
    return await visit.outcome("invite.html", invite=await visit.api.invite(id, NewInvite(hours=visit.value("hours"))))


@page("POST", "/teams/{id}/invites/{invite_id}/revoke")
async def revoke_invite(visit: Visit, id: str, invite_id: str) -> Response:
    await visit.api.revoke_invite(id, invite_id)
    return visit.done(_("The link no longer works."))


@page("POST", "/teams/{id}/peers/{peer_id}/remove")
async def remove_peer(visit: Visit, id: str, peer_id: str) -> Response:
    await visit.api.remove_peer(id, peer_id)
    return visit.done(_("It has left the team."))


@page("POST", "/teams/{id}/leave")
async def leave(visit: Visit, id: str) -> Response:
    await visit.api.dissolve_team(id)
    return visit.done(_("You have left the team."), to="/teams")


@page("GET", JOIN, is_open=True)
async def invited(visit: Visit) -> Response:
    """Where an invite link leads if it is opened in a browser, and not given to a Deskhand."""
    return await visit.show("teams/invited.html")


@page("GET", "/teams/join")
async def join_form(visit: Visit) -> Response:
    return await visit.show("teams/join.html")


@page("POST", "/teams/join/invitation")
async def invitation(visit: Visit) -> Response:
    found = await visit.api.read_invitation(visit.text("link"))
    free = [it for it in await visit.api.names(visit.locale) if not it.team_id]
    return await visit.outcome("invitation.html", invitation=found, free=free)


@page("POST", "/teams/join")
async def join(visit: Visit) -> Response:
    if not (picked := visit.values("picked")):
        raise Invalid(_("Choose at least one Digital Human."))
    members = [{"digital_human_id": id, "others_may": visit.text("others_may")} for id in picked]
    for member, id in zip(members, picked, strict=True):
        member |= {"name": visit.value(f"name.{id}"), "duty": visit.text(f"duty.{id}")}
    wanted = {"link": visit.text("link"), "computer": visit.value("computer"), "members": members}
    return visit.done(_("You have joined."), to=f"/teams/{(await visit.api.join_team(JoinTeam(**wanted))).id}")
