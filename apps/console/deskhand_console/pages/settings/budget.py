"""Its name, budget and tools."""

from typing import Any

from starlette.responses import Response

from deskhand_console import labels
from deskhand_console.language import _
from deskhand_console.routing import Pages
from deskhand_console.visit import Visit
from deskhand_contracts.budgets import Limits
from deskhand_contracts.digital_humans import DigitalHumanChange

page = Pages("/digital-humans/{id}/settings/budget")


@page("GET", is_live=True)
async def budget_page(visit: Visit, id: str) -> Response:
    return await visit.show("digital_human/settings/budget.html", it=await visit.digital_human(id))


@page("POST")
async def save_budget(visit: Visit, id: str) -> Response:
    change = {name: visit.value(name) for name in ("name", "language", "deadline_minutes")}
    change |= {"budget": budget_in(visit), "tools_off": [it for it in labels.TOOLS if it not in visit.values("tools")]}
    await visit.api.change(id, DigitalHumanChange(**change))
    return visit.done(_("Saved."))


def budget_in(visit: Visit) -> dict[str, Any]:
    return {
        period: {kind: visit.value(f"budget.{period}.{kind}") for kind in Limits.model_fields}
        for period in ("per_run", "per_day")
    }
