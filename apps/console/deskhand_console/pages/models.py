"""Setting and testing a model: the default, or one Digital Human's."""

from collections.abc import Awaitable
from typing import Any

from starlette.responses import Response

from deskhand_console.language import _
from deskhand_console.routing import Pages
from deskhand_console.visit import Visit
from deskhand_contracts.client import ServiceError
from deskhand_contracts.digital_humans import DigitalHumanChange
from deskhand_contracts.models import Model, ModelChoice, Price

page = Pages()


async def default_model(visit: Visit) -> Model | None:
    try:
        return await visit.api.default_model()
    except ServiceError as refusal:
        if refusal.problem.status in (403, 404):
            return None
        raise


@page("GET", "/model")
async def model_page(visit: Visit) -> Response:
    return await visit.show(
        "server/model.html", model=await default_model(visit), search=await visit.api.search_provider()
    )


@page("POST", "/model")
async def save_default(visit: Visit) -> Response:
    if "reset" in visit.form:
        await visit.api.clear_default_model()
        return visit.done(_("Saved."))
    return await _save_and_test(visit, visit.api.set_default_model(_choice(visit)), None)


@page("GET", "/digital-humans/{id}/settings/model", is_live=True)
async def own_model_page(visit: Visit, id: str) -> Response:
    it = await visit.digital_human(id)
    return await visit.show("digital_human/settings/model.html", it=it, default_model=await default_model(visit))


@page("POST", "/digital-humans/{id}/model")
async def save_own(visit: Visit, id: str) -> Response:
    if "reset" in visit.form:
        await visit.api.change(id, DigitalHumanChange(model=None))
        return visit.done(_("Saved."))
    return await _save_and_test(visit, visit.api.change(id, DigitalHumanChange(model=_choice(visit))), id)


async def _save_and_test(visit: Visit, saving: Awaitable[object], id: str | None) -> Response:
    try:
        await saving
    except ServiceError as refusal:
        if refusal.problem.status != 409:
            raise
        return await visit.outcome("stored_key.html", 409)
    return await visit.outcome("model_test.html", found=await visit.api.test_model(id))


def _choice(visit: Visit) -> ModelChoice:
    provider, price = visit.text("provider"), {part: visit.value(f"price.{part}") for part in Price.model_fields}
    fields: dict[str, Any] = {
        "name": f"{provider}:{visit.text('name').strip().removeprefix(f'{provider}:')}",
        "base_url": visit.value("base_url"),
        "context_tokens": visit.value("context_tokens"),
        "price": price if any(price.values()) else None,
    }
    if visit.value("api_key") or "forget_key" in visit.form:
        fields["api_key"] = visit.value("api_key")
    return ModelChoice(**fields, keep_api_key="keep_key" in visit.form)
