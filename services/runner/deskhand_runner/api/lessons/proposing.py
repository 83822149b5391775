"""Makes a lesson of a run, and puts it before the owner as the package's next version."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from deskhand_contracts.browser import BrowserClient
from deskhand_contracts.client import ServiceError, Unreachable
from deskhand_contracts.events import Event, HandedOver
from deskhand_contracts.lessons import Lesson, LessonChoice, ProposedLesson, Saving
from deskhand_contracts.runs import Usage
from deskhand_dhp.package import Package
from deskhand_dhp.policy import ItemRule, Policy
from deskhand_runner.agent.deciders.dry_run import outline_of
from deskhand_runner.api.lessons.finding_the_list import find_list
from deskhand_runner.api.proposals.preview import effect_of_package, fingerprint
from deskhand_runner.conversations import proposals
from deskhand_runner.db.queries import events_of
from deskhand_runner.db.rows import get
from deskhand_runner.db.tables import DigitalHumanRow, Plan, ProposalRow
from deskhand_runner.digital_humans import effective
from deskhand_runner.digital_humans.lessons import routine_text
from deskhand_runner.digital_humans.lessons.confirming import policy_under
from deskhand_runner.digital_humans.lessons.learning import Taught, taught_by
from deskhand_runner.digital_humans.lessons.packaging import ROUTINE, with_lesson
from deskhand_runner.digital_humans.lessons.sentences import how_it_chooses
from deskhand_runner.platform.context import Context
from deskhand_runner.platform.models.choices import choose
from deskhand_runner.platform.packages import Packages
from deskhand_runner.runs.context import RunContext
from deskhand_runner.runs.transcript import Transcript
from deskhand_sentences.catalogue import Say
from deskhand_service.errors import Invalid, Refusal
from deskhand_service.ids import new_id

log = logging.getLogger(__name__)

PROPOSER = "Deskhand"


@dataclass(frozen=True)
class Lessons:
    context: Context
    browser: BrowserClient
    packages: Packages

    async def propose(
        self, id: str, run_id: str, rule: ItemRule | None = None, *, notifies: bool = False
    ) -> ProposalRow:
        context, row = self.context, await self.context.digital_human(id)
        if row.conversation_id or row.team_id:
            raise Invalid(Say.TAKES_NO_LESSON())
        events, installed = await context.db.read(events_of, run_id), await self.packages.get(row.digest)
        taught = await asyncio.to_thread(taught_by, row, events)
        routine, path, listed = await self._routine(row, installed, taught)
        rule = await self._checked(rule or (taught.policy.item_rule if taught.mends else None), row, routine)
        keys = Policy(routine=path, item_rule=rule, reads=taught.policy.reads, actions=taught.policy.actions)
        package = await asyncio.to_thread(with_lesson, installed, routine, keys)
        await self.packages.put(package)
        effect = await effect_of_package(context, self.packages, package, row, policy_under(package, row.policy))
        effect.lesson = ProposedLesson(
            **dict(await asyncio.to_thread(_described, routine, rule)),
            actions=keys.actions or [],
            items_listed=listed,
            saving=saving_of(run_id, Transcript(events).usage, taught),
        )
        proposal = ProposalRow(
            id=new_id("prop"),
            action="update",
            target_id=id,
            plan=Plan(digest=package.digest, subject_was=fingerprint(row)),
            effect=effect,
            proposer=PROPOSER,
            conversation_id=None,
            reason="",
            created_at=context.clock.now(),
        )
        return await context.db.write(lambda it: get(it, ProposalRow, proposals.add(it, proposal, notifies=notifies)))

    async def offering_what_mended(
        self, agent: Callable[[RunContext], Awaitable[list[Event]]], run: RunContext
    ) -> list[Event]:
        """Before the run's end is saved, so that a crash cannot lose the offer."""
        events = await agent(run)
        if any(handed.item for handed in run.transcript.all(HandedOver)):
            try:
                await self.propose(run.digital_human.id, run.id, notifies=True)
            except (Refusal, ServiceError, Unreachable) as why:
                log.info("The model's steps gave no lesson: %s", type(why).__name__)
        return events

    async def _routine(self, row: DigitalHumanRow, installed: Package, taught: Taught) -> tuple[str, str, int | None]:
        """Its text, its file, and how many items its list has now."""
        if taught.mends and (path := effective.policy(row).routine):
            if taught.mends not in taught.procedures:
                raise Invalid(Say.TAUGHT_NO_CLICKS())
            return (
                routine_text.with_new_steps(installed.script(path), taught.mends, taught.procedures[taught.mends]),
                path,
                None,
            )
        found = await find_list(self.context, self.browser, row, taught)
        text = routine_text.routine_text(found.args, found.opening, taught.procedures, reads_pages=taught.reads_pages)
        return text, ROUTINE, found.length

    async def _checked(self, rule: ItemRule | None, row: DigitalHumanRow, routine: str) -> ItemRule:
        context = self.context
        has_a_model = await context.db.read(choose, context.vault, context.settings, row.sealed_model) is not None
        lesson = await asyncio.to_thread(_described, routine, ItemRule(by="model"))
        rule = rule or ItemRule(by="model" if has_a_model else "all" if len(lesson.choices) == 1 else "words")
        if fault := lesson.fault_of(rule):
            raise Invalid(fault)
        return rule


def saving_of(run_id: str, usage: Usage, taught: Taught) -> Saving:
    return Saving(run_id=run_id, items=len(taught.visits), model_requests=usage.model_requests, tokens=usage.tokens)


def lesson_in(routine: str, rule: ItemRule) -> Lesson | None:
    if (outline := outline_of(routine)) is None:
        return None
    chooses = how_it_chooses(rule, [*outline.choices], reads_pages=outline.reads_pages)
    return Lesson(
        steps=[*outline.opening, Say.STEP_PASS_OVER(), chooses],
        choices=[LessonChoice(name=name, steps=steps) for name, steps in outline.choices.items()],
        item_rule=rule,
        needs_a_model=outline.types_texts,
    )


def _described(routine: str, rule: ItemRule) -> Lesson:
    if (lesson := lesson_in(routine, rule)) is None:
        raise Invalid(Say.STEP_CANNOT_BE_LEARNED())
    return lesson
