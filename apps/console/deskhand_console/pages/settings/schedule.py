"""When it runs, and who hears of the result. The schedule's form shows its next due times as it is filled in."""

from typing import Any

from starlette.responses import HTMLResponse, Response

from deskhand_console.language import _
from deskhand_console.routing import Pages
from deskhand_console.timetable import Timetable
from deskhand_console.visit import Visit, as_saved
from deskhand_contracts.digital_humans import DigitalHumanChange
from deskhand_contracts.notifications import Audience

page = Pages()


@page("GET", "/due-times")
async def preview(visit: Visit) -> Response:
    if not (schedules := Timetable.sent_in(visit.request.query_params, visit.now).schedules()):
        return HTMLResponse()
    return await visit.outcome(
        "due_times.html", due=await visit.api.due_times(schedules[0]), zone=schedules[0].timezone
    )


@page("GET", "/digital-humans/{id}/settings/schedule", is_live=True)
async def schedule_page(visit: Visit, id: str) -> Response:
    it = await visit.digital_human(id)
    return await visit.show(
        "digital_human/settings/schedule.html",
        it=it,
        timetable=Timetable.of(it.schedules),
        channels=await visit.api.channels() if visit.may("manage") else [],
    )


@page("POST", "/digital-humans/{id}/settings/schedule")
async def save_schedule(visit: Visit, id: str) -> Response:
    """What is left as it was stays the package's, so that an update can change it."""
    it, timetable = await visit.digital_human(id), Timetable.sent_in(visit.form, visit.now)
    change: dict[str, Any] = {"only_when_changed": "only_when_changed" in visit.form}
    if "reset" in visit.form or visit.changed("schedule", timetable.fingerprint):
        change["schedules"] = None if "reset" in visit.form else timetable.schedules()
    named = visit.values("channels")
    audience = Audience(system="system" in visit.form, channels=named, only_if_notable=visit.text("about") == "notable")
    if audience != it.notify:
        change["notify"] = audience
    await visit.api.change(id, DigitalHumanChange(**change))
    return visit.done(_("Saved."), fields=as_saved({"schedule": timetable.fingerprint}))
