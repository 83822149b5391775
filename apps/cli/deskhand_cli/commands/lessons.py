"""Commands for lessons: learning one from a run, showing it, and choosing its rule."""

from enum import StrEnum
from itertools import count
from typing import Annotated

import typer

from deskhand_cli.connection import Name, connected, find
from deskhand_cli.failure import Failure
from deskhand_cli.terminal import AsJson, show
from deskhand_contracts import policy_sentences as sentences
from deskhand_contracts.digital_humans import DigitalHumanChange
from deskhand_contracts.lessons import Lesson, NewLesson, ProposedLesson
from deskhand_dhp.inspection.invisible import revealed
from deskhand_dhp.policy import ItemRule


class By(StrEnum):
    MODEL = "model"
    ALL = "all"
    WORDS = "words"


Rule = Annotated[By | None, typer.Option(help="How it chooses for each item.")]
Words = Annotated[
    list[str] | None, typer.Option(metavar="ACTION=WORDS", help="Choose that action by these words, between commas.")
]


async def learn(
    name: Name,
    run: Annotated[str | None, typer.Option(metavar="ID", show_default="the latest that wrote")] = None,
    rule: Rule = None,
    words: Words = None,
    as_json: AsJson = False,
) -> None:
    """Learn a lesson from a model's run or your demonstration, for you to confirm."""
    async with connected() as deskhand:
        wanted = NewLesson(run_id=run, item_rule=_rule(rule, words))
        proposal = await deskhand.propose_lesson((await find(deskhand, name)).id, wanted)
    steps = describe_lesson(proposal.effect.lesson) if proposal.effect.lesson else ""
    show(as_json, proposal, f"{steps}\n\nTo use it, starting in rehearsal: deskhand confirm {proposal.id}")


async def lesson(name: Name, rule: Rule = None, words: Words = None, as_json: AsJson = False) -> None:
    """Show a lesson's steps, or set its rule."""
    async with connected() as deskhand:
        it = await find(deskhand, name)
        if (found := (await deskhand.lesson(it.id)).lesson) is None:
            raise Failure(f"'{it.name}' does not work by a lesson. After a rehearsal: deskhand learn {it.id}")
        if chosen := _rule(rule, words):
            if fault := found.fault_of(chosen):
                raise Failure(fault)
            await deskhand.change(it.id, DigitalHumanChange(policy=it.policy.model_copy(update={"item_rule": chosen})))
            found = (await deskhand.lesson(it.id)).lesson or found
    show(as_json, found, describe_lesson(found))


def describe_lesson(lesson: Lesson) -> str:
    numbers = count(1)
    lines = [f"{next(numbers)}. {step}" for step in lesson.steps]
    for choice in lesson.choices:
        lines += [f"To “{choice.name}”:", *(f"{next(numbers)}. {step}" for step in choice.steps)]
    for action in lesson.actions if isinstance(lesson, ProposedLesson) else []:
        lines.append(f"{sentences.what_it_may_do(action, action.max_per_run)} {sentences.what_it_checks(action)}")
    return revealed("\n".join(lines))


def _rule(by: By | None, words: list[str] | None) -> ItemRule | None:
    if bool(words) != (by == By.WORDS or (by is None and bool(words))):
        raise Failure("--rule words and --words go together, as in: --words 'Approve=leave, supplies'")
    pairs = (given.partition("=") for given in words or [])
    chosen = {action.strip(): [it.strip() for it in listed.split(",") if it.strip()] for action, _, listed in pairs}
    return ItemRule(by=(by or By.WORDS).value, words=chosen) if by or words else None
