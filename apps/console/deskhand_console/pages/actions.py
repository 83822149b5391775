"""What a Digital Human may do, as sentences to edit: its actions in force, and those of its draft."""

from starlette.responses import Response

from deskhand_console import labels
from deskhand_console.language import _
from deskhand_console.policy_form import PolicyForm
from deskhand_console.routing import Pages
from deskhand_console.visit import Visit
from deskhand_contracts.digital_humans import DigitalHumanChange
from deskhand_dhp.findings import Finding
from deskhand_dhp.policy import Action, Policy
from deskhand_sentences.catalogue import Say
from deskhand_service.errors import Conflict, Invalid

page = Pages("/digital-humans/{id}/actions")


@page("POST", "")
async def save_actions(visit: Visit, id: str) -> Response:
    it = await visit.digital_human(id)
    policy, config = edited_policy(visit, PolicyForm(it))
    change: dict[str, object] = {"policy": policy, "config": config}
    change |= {"mode": mode} if (mode := visit.value("mode")) else {}
    changed = await visit.api.change(id, DigitalHumanChange.model_validate(change))
    if it.draft:
        await visit.api.dismiss_draft(id)
    said = _(labels.MODES[changed.mode].meaning) if mode else _("Saved.")
    return visit.done(said)


@page("POST", "/dismiss")
async def dismiss(visit: Visit, id: str) -> Response:
    await visit.api.dismiss_draft(id)
    return visit.done(_("The draft is dismissed."))


def edited_policy(visit: Visit, form: PolicyForm) -> tuple[Policy, dict[str, int | None]]:
    """The owner's policy, and the caps that are settings of the package."""
    if form.fingerprint != visit.text("seen"):
        raise Conflict(_("It has changed since you opened this page. Reload it, and read it again."))
    actions: list[Action] = []
    config: dict[str, int | None] = {}
    for number, row in enumerate(form.rows):
        if visit.value(f"keep.{number}"):
            action = _as_edited(visit, number, _with_its_item(visit, number, row.action, row.choices))
            key = action.max_per_run
            if isinstance(key, str) and f"cap.{number}" not in visit.form:  # The setting has a field of its own.
                actions.append(action)
                continue
            cap = typed_cap(visit, number, may_be_empty=form.cap_of(row.action) is None)
            if isinstance(key, str):
                config |= {key: cap} if cap != form.cap_of(action) else {}
            actions.append(action if isinstance(key, str) else action.model_copy(update={"max_per_run": cap}))
    reads = [read for number, read in enumerate(form.reads) if visit.value(f"read.{number}")]
    return form.policy_with(actions, reads), config


def _with_its_item(visit: Visit, number: int, action: Action, choices: list[Action]) -> Action:
    picked = {str(place): choice for place, choice in enumerate(choices)}.get(visit.text(f"item.{number}"))
    if choices and not picked:
        raise Invalid(_("Pick what names the item of “{name}”.", name=action.label))
    return picked or action


def _as_edited(visit: Visit, number: int, action: Action) -> Action:
    edits = {"again_after": visit.value(f"again.{number}")}
    edits |= {"name": visit.value(f"name.{number}") or action.name} if action.request else {}
    is_unticked = action.verify and not visit.value(f"check.{number}")
    edits |= {"verify": [], "learn_verify": False} if is_unticked else {}
    return Action.model_validate(action.model_dump() | edits)


def typed_cap(visit: Visit, number: int, *, may_be_empty: bool) -> int | None:
    typed = visit.text(f"cap.{number}").strip()
    if (typed.isdecimal() and len(typed) < 10) or (may_be_empty and not typed):
        return int(typed) if typed else None
    raise Invalid(errors=[Finding(field=f"cap.{number}", message=Say.NOT_A_CAP())])
