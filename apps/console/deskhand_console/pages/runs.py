"""One run: its report, its steps as they happen, and its browser."""

from posixpath import basename

from starlette.responses import JSONResponse, Response

from deskhand_console.downloads import download
from deskhand_console.language import _
from deskhand_console.pages.archive import unless_archived
from deskhand_console.pages.lessons import status_of
from deskhand_console.pages.teams.workbench import show_run
from deskhand_console.routing import Pages
from deskhand_console.visit import Visit
from deskhand_contracts.digital_humans import DigitalHuman
from deskhand_contracts.events import Decided, Returned
from deskhand_service.errors import NotFound

STEPS_A_PAGE = 150

page = Pages("/runs/{id}")


@page("GET", is_live=True)
async def run_page(visit: Visit, id: str) -> Response:
    run = await visit.api.run(id)
    if run.team_id:
        team = await unless_archived(visit, visit.api.team, run.team_id)
        return await show_run(visit, team, run)
    steps = await visit.api.page_of_steps(id, STEPS_A_PAGE, visit.query("after"))
    seats = (await visit.api.board(run.team_run_id)).seats if run.team_run_id else []
    it = await unless_archived(visit, visit.digital_human, run.digital_human_id or "")
    here = it if isinstance(it, DigitalHuman) else None
    status = await status_of(visit, it.id, id) if here and run.ended_at and run.writes else None
    return await visit.show(
        "run.html",
        run=run,
        it=here,
        archived=None if here else it,
        pictures=await visit.api.pictures(id),
        seat=next((seat for seat in seats if seat.run_id == id), None),
        questions=await visit.api.open_questions(run_id=id),
        steps=steps,
        lesson_offer=status and status.offer,
        staged_files=await visit.api.staged_files(id),
        results={step.event.call_id: step for step in steps.items if isinstance(step.event, Returned)},
        called={call.id for step in steps.items if isinstance(step.event, Decided) for call in step.event.calls},
    )


@page("POST", "/stop")
async def stop(visit: Visit, id: str) -> Response:
    await visit.api.stop(id)
    return visit.done(_("The run is stopped."))


@page("GET", "/screenshots/{call_id}")
async def screenshot(visit: Visit, id: str, call_id: str) -> Response:
    return Response(await visit.api.screenshot(id, call_id), media_type="image/jpeg")


@page("GET", "/file")
async def staged_file(visit: Visit, id: str) -> Response:
    if not (path := visit.query("path")):
        raise NotFound(_("There is no page at this address."))
    return download(basename(path), await visit.api.staged_file(id, path))


@page("GET", "/report-file")
async def report_file(visit: Visit, id: str) -> Response:
    if not (name := visit.query("name")):
        raise NotFound(_("There is no page at this address."))
    return download(name, await visit.api.report_file(id, name))


@page("GET", "/watch", is_live=True)
async def watch(visit: Visit, id: str) -> Response:
    run = await visit.api.run(id)
    return await visit.show("live/watch.html", run=run, it=await visit.digital_human(run.digital_human_id or id))


@page("POST", "/ticket")
async def ticket(visit: Visit, id: str) -> Response:
    return JSONResponse({"url": (await visit.api.run_ticket(id)).url})
