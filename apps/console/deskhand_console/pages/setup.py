"""The guide that leads from an address to a guarded Digital Human on a schedule. Each step is read from its state."""

from starlette.responses import Response

from deskhand_console.instructions import UNSAID, instructions_of, save_instructions, with_the_address
from deskhand_console.language import _
from deskhand_console.pages.lessons import proposed_for, status_of
from deskhand_console.pages.logins import login_of
from deskhand_console.pages.models import default_model
from deskhand_console.routing import Pages
from deskhand_console.timetable import Timetable
from deskhand_console.visit import Visit
from deskhand_contracts.digital_humans import DigitalHumanChange

page = Pages("/digital-humans/{id}/setup")


@page("GET", is_live=True)
async def guide(visit: Visit, id: str) -> Response:
    it, status, instructions = (
        await visit.digital_human(id),
        await status_of(visit, id),
        await instructions_of(visit, id),
    )
    return await visit.show(
        "digital_human/setup.html",
        it=it,
        model=it.model or await default_model(visit),
        login=await login_of(visit, id),
        instructions="" if instructions.startswith(UNSAID) else instructions,
        installed_instructions=instructions,
        lesson=status and status.lesson,
        proposed_lesson=await proposed_for(visit, id),
        questions=await visit.api.open_questions(id),
        timetable=Timetable.of(it.schedules) if it.schedules else Timetable("time"),
    )


@page("POST", "/instructions")
async def say_what_to_do(visit: Visit, id: str) -> Response:
    said, url = visit.text("instructions").strip(), (await visit.digital_human(id)).home_url
    return visit.done(_("Saved."), fields=await save_instructions(visit, id, said and with_the_address(said, url)))


@page("POST", "/schedule")
async def finish(visit: Visit, id: str) -> Response:
    await visit.api.change(id, DigitalHumanChange(schedules=Timetable.sent_in(visit.form, visit.now).schedules()))
    return visit.done(_("It is set up."), to=f"/digital-humans/{id}")
