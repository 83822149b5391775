"""Home: what waits for the owner, how each Digital Human is doing, and the last two weeks."""

from starlette.responses import RedirectResponse, Response

from deskhand_console import chart
from deskhand_console.pages.models import default_model
from deskhand_console.pages.proposals import open_proposals
from deskhand_console.pages.questions import askers_of
from deskhand_console.routing import Pages
from deskhand_console.visit import Visit
from deskhand_contracts.digital_humans import DigitalHumanFilter
from deskhand_contracts.notifications import NotificationFilter

A_PAGE = 25

page = Pages()


@page("GET", "/", is_live=True)
async def home(visit: Visit) -> Response:
    api, searched, after = visit.api, (visit.query("q") or "").strip() or None, visit.query("after")
    listed = await api.page_of_digital_humans(
        DigitalHumanFilter(limit=A_PAGE, after=after, q=searched, locale=visit.locale)
    )
    proposals, has_an_archive = await open_proposals(visit), await _has_an_archive(visit)
    if not (listed.items or proposals or searched or after):
        if visit.is_tied_to_a_team or await api.teams():
            return RedirectResponse("/teams", 303)
        return await visit.show("welcome.html", model=await default_model(visit), has_an_archive=has_an_archive)
    days, questions = await api.days(), await api.open_questions()
    return await visit.show(
        "home.html",
        listed=listed,
        taken_down=await api.page_of_digital_humans(
            DigitalHumanFilter(limit=5, only="taken_down", locale=visit.locale)
        ),
        questions=questions,
        undecided=[it for it in await api.undecided() if not it.choice],
        proposals=proposals,
        unread=await api.notifications(NotificationFilter(unread=True, limit=3)),
        askers=await askers_of(visit, questions),
        runs=chart.of_runs(days),
        costs=chart.of_costs(days),
        has_an_archive=has_an_archive,
    )


async def _has_an_archive(visit: Visit) -> bool:
    return bool(visit.me and not visit.me.tied_to and (await visit.api.archive(limit=1)).items)
