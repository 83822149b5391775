"""The list of teams, and creating one."""

from starlette.responses import Response

from deskhand_console.formats import name_of
from deskhand_console.language import _
from deskhand_console.pages.questions import askers_of
from deskhand_console.routing import Pages
from deskhand_console.visit import Visit
from deskhand_contracts.teams import NewTeam
from deskhand_service.errors import Invalid

page = Pages("/teams")


@page("GET", is_live=True)
async def teams(visit: Visit) -> Response:
    questions = [question for question in await visit.api.open_questions() if question.team_id]
    askers = await askers_of(visit, questions)
    return await visit.show("teams/list.html", teams=await visit.api.teams(), questions=questions, askers=askers)


@page("GET", "/new")
async def new_team(visit: Visit) -> Response:
    workspaces = await visit.api.workspaces()
    free = [it for it in await visit.api.names(visit.locale) if not it.team_id]
    return await visit.show("teams/new.html", workspaces=workspaces, free=free)


@page("GET", "/new/member")
async def new_member_fields(visit: Visit) -> Response:
    return await visit.outcome("new_member.html")


@page("POST", "/new/proposal")
async def propose(visit: Visit) -> Response:
    if not (goal := visit.value("goal")):
        raise Invalid(_("Write the goal first."))
    return await visit.outcome("proposal.html", members=(await visit.api.propose_members(goal)).members)


@page("POST", "/new")
async def create(visit: Visit) -> Response:
    namesakes = {it.id: {"name": name_of(it)} for it in await visit.api.names() if it.name_number > 1}
    members = [{"digital_human_id": id, **namesakes.get(id, {})} for id in visit.values("picked")]
    for name, instructions in zip(visit.values("new.name"), visit.values("new.instructions"), strict=False):
        if name.strip() and instructions.strip():
            members.append({"name": name, "instructions": instructions})
        elif name.strip() or instructions.strip():
            raise Invalid(_("A new Digital Human needs both a name and instructions."))
    for number in visit.values("built"):
        members.append({key: visit.text(f"built.{number}.{key}") for key in ("name", "role", "duty")})
    settings = {key: visit.text(key) for key in ("name", "goal", "mode", "escalation", "workspace")}
    team = await visit.api.create_team(NewTeam.model_validate({**settings, "members": members}))
    return visit.done(_("Created. Its new members rehearse until you let them act."), to=f"/teams/{team.id}")
