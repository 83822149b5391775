"""One run: its report, its steps as they happen, and its browser."""

from starlette.responses import JSONResponse, Response

from deskhand_console.language import _
from deskhand_console.routing import Pages
from deskhand_console.visit import Visit
from deskhand_contracts.events import Decided, Returned

STEPS_A_PAGE = 150

page = Pages("/runs/{id}")


@page("GET", is_live=True)
async def run_page(visit: Visit, id: str) -> Response:
    run, steps = await visit.api.run(id), await visit.api.page_of_steps(id, STEPS_A_PAGE, visit.query("after"))
    return await visit.show(
        "run.html",
        run=run,
        it=await visit.digital_human(run.digital_human_id),
        questions=[asked for asked in await visit.api.open_questions(run.digital_human_id) if asked.run_id == id],
        steps=steps,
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


@page("GET", "/watch", is_live=True)
async def watch(visit: Visit, id: str) -> Response:
    run = await visit.api.run(id)
    return await visit.show("live/watch.html", run=run, it=await visit.digital_human(run.digital_human_id))


@page("POST", "/ticket")
async def ticket(visit: Visit, id: str) -> Response:
    return JSONResponse({"url": (await visit.api.run_ticket(id)).url})
