"""Capabilities and settings: a form for each thing that the owner decides."""

from typing import Any

from starlette.responses import Response

from deskhand_console import labels
from deskhand_console.formats import fingerprint
from deskhand_console.language import _
from deskhand_console.pages.lessons import status_of
from deskhand_console.pages.logins import login_of
from deskhand_console.pages.models import default_model
from deskhand_console.routing import Pages
from deskhand_console.timetable import Timetable
from deskhand_console.visit import Visit
from deskhand_contracts.budgets import Limits
from deskhand_contracts.digital_humans import DigitalHumanChange
from deskhand_dhp.package import read_policy, write_policy
from deskhand_service.errors import Conflict

page = Pages("/digital-humans/{id}")


@page("GET", "/settings", is_live=True)
async def capabilities(visit: Visit, id: str) -> Response:
    it, status = await visit.digital_human(id), await status_of(visit, id)
    return await visit.show(
        "digital_human/capabilities.html",
        it=it,
        lesson=status and status.lesson,
        login=await login_of(visit, id),
        timetable=Timetable.of(it.schedules),
        servers=await visit.api.mcp_servers(id) if visit.may("manage") else [],
        channels=await visit.api.channels() if visit.may("manage") else [],
        default_model=await default_model(visit),
        others=[other for other in await visit.api.digital_humans(locale=visit.locale) if other.id != id],
    )


@page("POST", "/config")
async def save_config(visit: Visit, id: str) -> Response:
    """Only what the owner changed is sent, so that an old page cannot switch it back to acting."""
    it = await visit.digital_human(id)
    config: dict[str, str | None] = {}
    for setting in it.config_schema:
        key, typed = setting.key, visit.text(f"config.{setting.key}")
        if key in it.secret_settings:
            config |= {key: None} if f"clear.{key}" in visit.form else {key: typed} if typed.strip() else {}
        elif f"was.{key}" in visit.form:
            typed = str(bool(typed)).lower() if setting.type == "boolean" else typed
            config |= {key: typed} if typed != visit.text(f"was.{key}") else {}
    changed = await visit.api.change(id, DigitalHumanChange.model_validate({"config": config}))
    saved = {f"was.{key}": value or "" for key, value in config.items() if f"was.{key}" in visit.form}
    return visit.done(_("Saved.") if changed.mode == it.mode else _(labels.MODES[changed.mode].meaning), fields=saved)


@page("POST", "/mode")
async def save_mode(visit: Visit, id: str) -> Response:
    it = await visit.digital_human(id)
    if visit.value("mode") == "act" and it.effective_policy.actions is None and it.draft and it.draft.offers:
        return visit.done(_("First read what it may do, and accept that."), to=f"/digital-humans/{it.id}#draft")
    it = await visit.api.change(id, DigitalHumanChange(mode=visit.value("mode")))
    return visit.done(_(labels.MODES[it.mode].meaning))


@page("POST", "/policy")
async def save_policy(visit: Visit, id: str) -> Response:
    text = visit.text("policy")
    if fingerprint(write_policy((await visit.digital_human(id)).policy)) != visit.text("seen"):
        raise Conflict(_("It was changed elsewhere since you opened it. Copy your text, and reload the page."))
    it = await visit.api.change(
        id, DigitalHumanChange(policy=read_policy(text.encode(), "policy") if text.strip() else None)
    )
    return visit.done(_("Saved."), fields={"seen": fingerprint(write_policy(it.policy))})


@page("POST", "/origins")
async def allow_origin(visit: Visit, id: str) -> Response:
    await visit.api.allow_origin(id, visit.text("origin"))
    return visit.done(_("That site is open to it now."))


@page("POST", "/origins/close")
async def close_origin(visit: Visit, id: str) -> Response:
    allowed = (await visit.digital_human(id)).allowed_origins
    return await _save(visit, id, allowed_origins=[origin for origin in allowed if origin != visit.text("origin")])


@page("POST", "/sites/forget")
async def forget_site_answer(visit: Visit, id: str) -> Response:
    await visit.api.forget_site_answer(id, visit.text("site"))
    return visit.done(_("You will be asked about it again."))


@page("POST", "/budget")
async def save_budget(visit: Visit, id: str) -> Response:
    return await _save(visit, id, budget=budget_in(visit), deadline_minutes=visit.value("deadline_minutes"))


def budget_in(visit: Visit) -> dict[str, Any]:
    return {
        period: {kind: visit.value(f"budget.{period}.{kind}") for kind in Limits.model_fields}
        for period in ("per_run", "per_day")
    }


@page("POST", "/tools")
async def save_tools(visit: Visit, id: str) -> Response:
    return await _save(visit, id, tools_off=[group for group in labels.TOOLS if group not in visit.values("tools")])


@page("POST", "/secrets")
async def save_secrets(visit: Visit, id: str) -> Response:
    return await _save(visit, id, secret_settings=visit.values("secret_settings"))


@page("POST", "/decider")
async def save_decider(visit: Visit, id: str) -> Response:
    return await _save(visit, id, decider=visit.value("decider"), only_when_changed=visit.value("only_when_changed"))


@page("POST", "/name")
async def rename(visit: Visit, id: str) -> Response:
    return await _save(visit, id, name=visit.value("name"))


async def _save(visit: Visit, id: str, **change: Any) -> Response:
    await visit.api.change(id, DigitalHumanChange(**change))
    return visit.done(_("Saved."))
