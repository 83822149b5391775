"""The triggers of a Digital Human or a team, and their deliveries."""

from typing import Any

from starlette.responses import Response

from deskhand_console.language import _
from deskhand_console.routing import Pages
from deskhand_console.visit import Visit, as_saved
from deskhand_contracts.triggers import DeliveryFilter, NewTrigger, TriggerChange
from deskhand_dhp.filters import read_filter
from deskhand_service.errors import Invalid

DELIVERIES_A_PAGE = 20

_FIELDS = ("path", "pattern", "url", "selector", "every")

page = Pages()


@page("GET", "/digital-humans/{id}/triggers", is_live=True)
async def of_a_digital_human(visit: Visit, id: str) -> Response:
    return await visit.show("digital_human/triggers.html", it=await visit.digital_human(id), **await _of(visit, id))


@page("GET", "/teams/{id}/triggers", is_live=True)
async def of_a_team(visit: Visit, id: str) -> Response:
    return await visit.show("teams/triggers.html", team=await visit.api.team(id), **await _of(visit, id))


@page("POST", "/triggers")
async def add(visit: Visit) -> Response:
    values = {name: visit.value(name) for name in ("target_id", "type", *_FIELDS) if visit.value(name)}
    await visit.api.create_trigger(NewTrigger(**values))
    return visit.done(_("Saved."))


@page("POST", "/triggers/{id}")
async def change(visit: Visit, id: str) -> Response:
    """Only what the owner changed is sent, so that the rest still follows the package."""
    changed = [name for name in (*_FIELDS, "filters") if visit.changed(name)]
    values = {name: visit.value(name) for name in changed}
    if "filters" in values:
        try:
            values["filters"] = [read_filter(line) for line in visit.text("filters").splitlines() if line.strip()]
        except ValueError as error:
            raise Invalid(str(error)) from None
    await visit.api.change_trigger(id, TriggerChange(**values))
    return visit.done(_("Saved."), fields=as_saved({name: visit.text(name) for name in changed}))


@page("POST", "/triggers/{id}/switch")
async def switch(visit: Visit, id: str) -> Response:
    await visit.api.change_trigger(id, TriggerChange(enabled=visit.value("enabled")))
    return visit.done(_("Saved."))


@page("POST", "/triggers/{id}/secret")
async def renew_secret(visit: Visit, id: str) -> Response:
    await visit.api.change_trigger(id, TriggerChange(secret=None))
    return visit.done(_("Saved."))


@page("POST", "/triggers/{id}/delete")
async def delete(visit: Visit, id: str) -> Response:
    await visit.api.delete_trigger(id)
    return visit.done(_("Deleted."))


@page("GET", "/deliveries/{id}")
async def delivery(visit: Visit, id: str) -> Response:
    return await visit.show("delivery.html", delivery=await visit.api.delivery(id))


@page("POST", "/deliveries/{id}/replay")
async def replay(visit: Visit, id: str) -> Response:
    await visit.api.replay(id)
    return visit.done(_("It is queued again."))


@page("POST", "/deliveries/{id}/discard")
async def discard(visit: Visit, id: str) -> Response:
    await visit.api.discard(id)
    return visit.done(_("Discarded."))


async def _of(visit: Visit, id: str) -> dict[str, Any]:
    wanted = DeliveryFilter(target_id=id, limit=DELIVERIES_A_PAGE, after=visit.query("after"))
    return {"target_id": id, "triggers": await visit.api.triggers(id), "deliveries": await visit.api.deliveries(wanted)}
