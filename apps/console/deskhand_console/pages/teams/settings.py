"""Team settings, each member's, and the limits for all teams."""

from typing import Any

from starlette.responses import Response

from deskhand_console.language import _
from deskhand_console.pages.settings.budget import budget_in
from deskhand_console.routing import Pages
from deskhand_console.timetable import Timetable
from deskhand_console.visit import Visit
from deskhand_contracts.teams import MemberChange, NewMember, TeamChange, TeamLimits
from deskhand_service.errors import NotFound

page = Pages()


@page("GET", "/teams/{id}/settings", is_live=True)
async def settings(visit: Visit, id: str) -> Response:
    team = await visit.api.team(id)
    template = "teams/joined.html" if team.host else "teams/settings.html"
    return await visit.show(template, team=team, timetable=Timetable.of([team.schedule]))


@page("POST", "/teams/{id}/settings")
async def save_settings(visit: Visit, id: str) -> Response:
    schedules = Timetable.sent_in(visit.form, visit.now).schedules() if "scheduled" in visit.form else []
    change: dict[str, Any] = {name: visit.text(name) for name in ("name", "goal")}
    change |= {name: visit.value(name) for name in ("mode", "escalation", "deadline_hours")}
    change |= {"scheduled": bool(schedules), "schedule": next(iter(schedules), None), "budget": budget_in(visit)}
    await visit.api.change_team(id, TeamChange(**change))
    return visit.done(_("Saved."))


@page("GET", "/teams/{id}/members", is_live=True)
async def members(visit: Visit, id: str) -> Response:
    team = await visit.api.team(id)
    seated = {member.digital_human_id for member in team.members}
    free = [it for it in await visit.api.names(visit.locale) if not (it.team_id or it.id in seated)]
    invites = [] if team.host else await visit.api.invites(id)
    return await visit.show("teams/members.html", team=team, free=free, invites=invites)


@page("POST", "/teams/{id}/trigger")
async def add_trigger(visit: Visit, id: str) -> Response:
    server_url = (visit.me.remote_url if visit.me else None) or str(visit.request.base_url)
    command = (await visit.api.add_trigger(await visit.api.team(id), server_url))[1]
    return await visit.outcome("trigger.html", command=command)


@page("POST", "/teams/{id}/dissolve")
async def dissolve(visit: Visit, id: str) -> Response:
    await visit.api.dissolve_team(id)
    return visit.done(_("Dissolved. Its workspace stays, and whatever it did is in the archive."), to="/teams")


@page("POST", "/teams/{id}/members")
async def add_member(visit: Visit, id: str) -> Response:
    wanted = {key: visit.value(key) for key in ("digital_human_id", "name", "instructions")}
    wanted["others_may"] = visit.value("others_may") or "read"
    member = await visit.api.add_member(id, NewMember.model_validate(wanted))
    return visit.done(_("Added. Now write its duty."), to=f"/teams/{id}/members/{member.id}")


@page("GET", "/teams/{id}/members/{member_id}", is_live=True)
async def member_settings(visit: Visit, id: str, member_id: str) -> Response:
    team = await visit.api.team(id)
    if (member := next((member for member in team.members if member.id == member_id), None)) is None:
        raise NotFound(_("This team has no such member."))
    return await visit.show("teams/member.html", team=team, member=member)


@page("POST", "/teams/{id}/members/{member_id}")
async def save_member(visit: Visit, id: str, member_id: str) -> Response:
    change = {key: visit.text(key) for key in ("name", "duty", "reports_to", "others_may") if key in visit.form}
    checks = {"accepts_checks": "accepts_checks" in visit.form} if "name" in visit.form else {}
    wanted = MemberChange.model_validate(change | checks)
    await visit.api.change_member(id, member_id, wanted)
    return visit.done(_("Saved."))


@page("POST", "/teams/{id}/members/{member_id}/duty")
async def adopt_duty(visit: Visit, id: str, member_id: str) -> Response:
    await visit.api.change_member(id, member_id, MemberChange(duty=visit.text("duty")))
    return visit.done(_("Saved."))


@page("POST", "/teams/{id}/members/{member_id}/lead")
async def make_lead(visit: Visit, id: str, member_id: str) -> Response:
    await visit.api.change_member(id, member_id, MemberChange(is_lead=True))
    return visit.done(_("It leads the team now."))


@page("POST", "/teams/{id}/members/{member_id}/remove")
async def remove_member(visit: Visit, id: str, member_id: str) -> Response:
    await visit.api.remove_member(id, member_id)
    return visit.done(_("It has left the team."), to=f"/teams/{id}/members")


@page("GET", "/advanced", is_live=True)
async def limits(visit: Visit) -> Response:
    return await visit.show("server/advanced.html", limits=await visit.api.team_limits())


@page("POST", "/advanced")
async def save_limits(visit: Visit) -> Response:
    wanted = TeamLimits.model_validate({key: visit.text(key).strip() for key in TeamLimits.model_fields})
    await visit.api.change_team_limits(wanted)
    return visit.done(_("Saved."))
