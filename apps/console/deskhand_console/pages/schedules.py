"""The schedule's form, which shows its next due times as it is filled in."""

from starlette.responses import HTMLResponse, Response

from deskhand_console.language import _
from deskhand_console.routing import Pages
from deskhand_console.timetable import Timetable
from deskhand_console.visit import Visit
from deskhand_contracts.digital_humans import DigitalHumanChange

page = Pages()


@page("GET", "/due-times")
async def preview(visit: Visit) -> Response:
    if not (schedules := Timetable.sent_in(visit.request.query_params).schedules()):
        return HTMLResponse()
    return await visit.outcome("due_times.html", due=await visit.api.due_times(schedules[0]))


@page("POST", "/digital-humans/{id}/schedule")
async def save_schedule(visit: Visit, id: str) -> Response:
    schedules = None if "reset" in visit.form else Timetable.sent_in(visit.form).schedules()
    await visit.api.change(id, DigitalHumanChange(schedules=schedules))
    return visit.done(_("Saved."))
