"""Its task and mode: everything that decides what a run does, in one form."""

from typing import Any

from starlette.responses import Response

from deskhand_console import labels
from deskhand_console.instructions import instructions_of, save_instructions
from deskhand_console.language import _
from deskhand_console.pages.actions import edited_policy
from deskhand_console.pages.lessons import edited_rule, status_of
from deskhand_console.policy_form import PolicyForm
from deskhand_console.routing import Pages
from deskhand_console.visit import Visit, as_saved
from deskhand_contracts.digital_humans import DigitalHuman, DigitalHumanChange

page = Pages("/digital-humans/{id}")


@page("GET", "/settings", is_live=True)
async def task_page(visit: Visit, id: str) -> Response:
    it, status = await visit.digital_human(id), await status_of(visit, id)
    is_read = status and status.reads_instructions == "always"
    return await visit.show(
        "digital_human/settings/task.html",
        it=it,
        lesson=status and status.lesson,
        instructions=await instructions_of(visit, id) if is_read else None,
    )


@page("POST", "/settings")
async def save_task(visit: Visit, id: str) -> Response:
    it = await visit.digital_human(id)
    policy, caps = edited_policy(visit, PolicyForm(it, with_its_draft=False))
    config, switch = _changed_settings(visit, it) | caps, it.effective_policy.act_when
    mode = visit.value("mode") if visit.changed("mode") else None
    if switch in config:
        mode = mode or ("act" if config[switch] == "true" else "rehearse")
        del config[switch]
    if (lesson := (await visit.api.lesson(id)).lesson) and "by" in visit.form:
        rule = edited_rule(visit, lesson)
        policy = policy if rule == lesson.item_rule else policy.model_copy(update={"item_rule": rule})
    must_read_the_draft = mode == "act" and _has_only_a_draft(it)
    change: dict[str, Any] = {"config": config} if config else {}
    change |= {"policy": policy} if policy != it.policy else {}
    change |= {"mode": mode} if mode and not must_read_the_draft else {}
    change |= {"decider": visit.value("decider")} if visit.changed("decider") else {}
    wanted = DigitalHumanChange.model_validate(change)
    shown = as_saved({name[4:]: _as_typed(visit, it, name[4:]) for name in visit.form if name.startswith("was.")})
    if visit.changed("instructions"):
        shown |= await save_instructions(visit, id, visit.text("instructions"))
    saved = await visit.api.change(id, wanted)
    if must_read_the_draft:
        return visit.done(_("First read what it may do, and accept that."), to=f"/digital-humans/{it.id}#draft")
    shown["seen"] = PolicyForm(saved, with_its_draft=False).fingerprint
    return visit.done(_("Saved.") if saved.mode == it.mode else _(labels.MODES[saved.mode].meaning), fields=shown)


@page("POST", "/mode")
async def set_mode(visit: Visit, id: str) -> Response:
    it = await visit.api.change(id, DigitalHumanChange(mode=visit.value("mode")))
    return visit.done(_(labels.MODES[it.mode].meaning))


def _has_only_a_draft(it: DigitalHuman) -> bool:
    return it.effective_policy.actions is None and bool(it.draft and it.draft.offers)


def _changed_settings(visit: Visit, it: DigitalHuman) -> dict[str, Any]:
    config: dict[str, str | None] = {}
    for key in (setting.key for setting in it.config_schema):
        typed = _as_typed(visit, it, name := f"config.{key}")
        if key in it.secret_settings:
            config |= {key: None} if f"clear.{key}" in visit.form else {key: typed} if typed.strip() else {}
        elif visit.changed(name, typed):
            config[key] = typed
    return config


def _as_typed(visit: Visit, it: DigitalHuman, name: str) -> str:
    is_a_box = any(name == f"config.{setting.key}" and setting.type == "boolean" for setting in it.config_schema)
    return str(name in visit.form).lower() if is_a_box else visit.text(name)
