"""A team's workbench, which shows one run, and the list of its runs."""

from starlette.responses import Response

from deskhand_console.downloads import download
from deskhand_console.language import _
from deskhand_console.pages.questions import askers_of
from deskhand_console.routing import Pages
from deskhand_console.visit import Visit
from deskhand_contracts.archive import Archived
from deskhand_contracts.boards import NewMessage
from deskhand_contracts.client import ServiceError
from deskhand_contracts.runs import Run, RunRequest
from deskhand_contracts.teams import Team

A_PAGE = 30

page = Pages()


async def show_run(visit: Visit, team: Team | Archived, run: Run) -> Response:
    questions = await visit.api.open_questions(run_id=run.id)
    return await visit.show(
        "teams/workbench.html" if isinstance(team, Team) else "archive/team_run.html",
        team=team,
        run=run,
        board=await visit.api.board(run.id),
        messages=await visit.api.messages(run.id, A_PAGE, visit.query("after")),
        outputs=await visit.api.outputs(run.id, A_PAGE, visit.query("outputs")),
        questions=questions,
        askers=await askers_of(visit, questions),
    )


@page("GET", "/teams/{id}", is_live=True)
async def workbench(visit: Visit, id: str) -> Response:
    team = await visit.api.team(id)
    if team.last_run:
        return await show_run(visit, team, team.last_run)
    return await visit.show("teams/fresh.html", team=team)


@page("GET", "/teams/{id}/runs", is_live=True)
async def runs(visit: Visit, id: str) -> Response:
    team, runs = await visit.api.team(id), await visit.api.team_runs(id, A_PAGE, visit.query("after"))
    return await visit.show("teams/runs.html", team=team, runs=runs)


@page("POST", "/teams/{id}/run")
async def run_now(visit: Visit, id: str) -> Response:
    field = next((name for name in ("input", "text") if name in visit.form), None)
    await visit.api.start_team_run(id, RunRequest(input=visit.value(field or "")))
    here = f"/teams/{id}"
    return visit.done(
        _("The run has started."),
        to=None if visit.text("next") in (here, "/teams") else here,
        fields={field: ""} if field else {},
    )


@page("POST", "/teams/{id}/pause")
async def pause(visit: Visit, id: str) -> Response:
    await visit.api.pause_team(id)
    return visit.done(_("The run is stopped."))


@page("POST", "/teams/{id}/checks/{check_id}/stop")
async def stop_check(visit: Visit, id: str, check_id: str) -> Response:
    await visit.api.stop_check(id, check_id)
    return visit.done(_("The check is stopped."))


@page("POST", "/runs/{id}/messages")
async def write(visit: Visit, id: str) -> Response:
    try:
        await visit.api.write_to_member(id, NewMessage(to=visit.value("to"), text=visit.text("text")))
    except ServiceError:
        if not (run := await visit.api.run(id)).ended_at:
            raise
        return await visit.outcome("run_has_ended.html", 409, team=await visit.api.team(run.team_id or ""))
    return visit.done(fields={"text": ""})


@page("GET", "/runs/{id}/outputs/{output_id}")
async def output_file(visit: Visit, id: str, output_id: str) -> Response:
    return download(*await visit.api.output_file(id, output_id))


@page("POST", "/teams/{id}/keep")
async def keep(visit: Visit, id: str) -> Response:
    await visit.api.keep_team(id)
    return visit.done(_("Kept. It is under Teams now."))
