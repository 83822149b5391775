"""A Digital Human's first tab, Work activity, and the buttons above every tab."""

from starlette.responses import RedirectResponse, Response

from deskhand_console import chart
from deskhand_console.language import _, language_of_reports
from deskhand_console.pages.lessons import proposed_for, status_of
from deskhand_console.pages.logins import login_of
from deskhand_console.pages.models import default_model
from deskhand_console.routing import Pages
from deskhand_console.visit import Visit
from deskhand_contracts.digital_humans import DigitalHumanChange

RUNS_A_PAGE = 10
DAYS_SHOWN = 30

page = Pages("/digital-humans/{id}")


@page("GET", is_live=True)
async def activity(visit: Visit, id: str) -> Response:
    it = await visit.digital_human(id)
    if it.conversation_id:
        return RedirectResponse(f"/conversations/{it.conversation_id}", 303)
    status = await status_of(visit, id)
    uses_a_model = it.decider == "model" or (status and status.lesson and status.lesson.item_rule.by == "model")
    needs_model = uses_a_model and not it.model and visit.may("manage") and not await default_model(visit)
    return await visit.show(
        "digital_human/activity.html",
        it=it,
        login=await login_of(visit, id),
        questions=await visit.api.open_questions(id),
        runs=await visit.api.runs(id, RUNS_A_PAGE, visit.query("after")),
        needs_model=needs_model,
        lesson_offer=status and status.offer,
        proposed_lesson=await proposed_for(visit, id),
        needs=await visit.api.needs(id),
        undecided=await visit.api.undecided(id),
        charts=chart.of_one(await visit.api.days(DAYS_SHOWN, id)) if it.last_run else None,
    )


@page("POST", "/run")
async def run_now(visit: Visit, id: str) -> Response:
    if (language := language_of_reports()) and visit.may("manage") and not (await visit.digital_human(id)).language:
        await visit.api.change(id, DigitalHumanChange(language=language))
    await visit.api.start_run(id)
    return visit.done(_("The run has started."), to=visit.unless_at(f"/digital-humans/{id}", "/"))


@page("POST", "/pause")
async def pause(visit: Visit, id: str) -> Response:
    it = await visit.api.change(id, DigitalHumanChange(paused=visit.value("paused")))
    return visit.done(_("Paused. It starts no run by itself.") if it.paused else _("Resumed."))


@page("POST", "/delete")
async def delete(visit: Visit, id: str) -> Response:
    await visit.api.delete(id)
    return visit.done(_("Deleted. Whatever it did is in the archive."), to="/")
