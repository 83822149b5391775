"""A lesson: learning one from a run, confirming it, and choosing its rule."""

import re

from starlette.responses import Response

from deskhand_console.language import _
from deskhand_console.pages.actions import typed_cap
from deskhand_console.routing import Pages
from deskhand_console.visit import Visit
from deskhand_contracts.digital_humans import DigitalHumanChange
from deskhand_contracts.lessons import Lesson, LessonStatus, NewLesson
from deskhand_contracts.proposals import Proposal
from deskhand_dhp.policy import ItemRule
from deskhand_service.errors import Invalid

page = Pages("/digital-humans/{id}/lesson")


async def status_of(visit: Visit, id: str, run_id: str | None = None) -> LessonStatus | None:
    return await visit.api.lesson(id, run_id) if visit.may("manage") else None


async def proposed_for(visit: Visit, id: str) -> Proposal | None:
    waiting = await visit.api.proposals("open") if visit.may("manage") else []
    return next((it for it in waiting if it.target_id == id and it.effect.lesson), None)


@page("POST", "/learn")
async def learn(visit: Visit, id: str) -> Response:
    await visit.api.propose_lesson(id, NewLesson(run_id=visit.value("run_id")))
    return visit.done(_("Here is what Deskhand has learned."), to=visit.unless_at(f"/digital-humans/{id}"))


@page("POST", "/confirm")
async def confirm(visit: Visit, id: str) -> Response:
    proposal = await visit.api.proposal(visit.text("proposal"))
    if (lesson := proposal.effect.lesson) is None or proposal.target_id != id:
        raise Invalid(_("There is no page at this address."))
    rule, actions = edited_rule(visit, lesson), [*lesson.actions]
    for number, action in enumerate(actions):
        if not isinstance(action.max_per_run, str):  # That cap is one of its settings.
            cap = typed_cap(visit, number, may_be_empty=action.max_per_run is None)
            actions[number] = action.model_copy(update={"max_per_run": cap})
    await visit.api.confirm_proposal(proposal.id)
    # It rehearses from here on, so nothing is sent between the two.
    edits: dict[str, object] = {"item_rule": rule} if rule != lesson.item_rule else {}
    if edits := edits | ({"actions": actions} if actions != lesson.actions else {}):
        policy = (await visit.digital_human(id)).policy.model_copy(update=edits)
        await visit.api.change(id, DigitalHumanChange(policy=policy))
    await visit.api.dismiss_draft(id)
    return visit.done(
        _("It has the lesson. Click Run now to rehearse it."),
        to=visit.unless_at(f"/digital-humans/{id}"),
    )


def edited_rule(visit: Visit, lesson: Lesson) -> ItemRule:
    typed = {
        it.name: re.split(r"[,，、;；\n]", visit.text(f"words.{number}")) for number, it in enumerate(lesson.choices)
    }
    words = {name: given for name, parts in typed.items() if (given := [*filter(None, map(str.strip, parts))])}
    rule = ItemRule(by=visit.value("by"), words=words)
    if fault := lesson.fault_of(rule):
        raise Invalid(fault)
    if rule.by == "words" and not words:
        raise Invalid(_("Give at least one word to choose by."))
    return rule
