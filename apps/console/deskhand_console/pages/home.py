"""Home: what waits for the owner, how each Digital Human is doing, and the last two weeks."""

from starlette.responses import RedirectResponse, Response

from deskhand_console import chart
from deskhand_console.pages.models import default_model
from deskhand_console.pages.proposals import open_proposals
from deskhand_console.pages.questions import askers_of
from deskhand_console.routing import Pages
from deskhand_console.visit import Visit
from deskhand_contracts.budgets import Day
from deskhand_contracts.notifications import NotificationFilter
from deskhand_contracts.runs import Status, Usage

page = Pages()


@page("GET", "/", is_live=True)
async def home(visit: Visit) -> Response:
    everyone = await visit.api.digital_humans(locale=visit.locale)
    proposals = await open_proposals(visit)
    if not (everyone or proposals):
        if visit.is_tied_to_a_team or await visit.api.teams():
            return RedirectResponse("/teams", 303)
        return await visit.show("welcome.html", model=await default_model(visit))
    days, questions = await visit.api.days(), await visit.api.open_questions()
    spent = sum((day.usage for day in days), Usage())
    # A model whose price is not known still has a cost, in tokens.
    in_tokens = spent.tokens > 0 and spent.usd == 0
    return await visit.show(
        "home.html",
        everyone=everyone,
        questions=questions,
        proposals=proposals,
        unread=await visit.api.notifications(NotificationFilter(unread=True, limit=3)),
        askers=await askers_of(visit, questions),
        runs=chart.bars(days, _runs_of),
        costs=chart.bars(days, lambda day: {"info": day.usage.tokens if in_tokens else day.usage.usd}),
        in_tokens=in_tokens,
    )


def _runs_of(day: Day) -> chart.Parts:
    good, bad = day.runs.get(Status.SUCCEEDED, 0), day.runs.get(Status.FAILED, 0)
    return {"good": good, "plain": sum(day.runs.values()) - good - bad, "bad": bad}
