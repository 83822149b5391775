"""The API for lessons."""

import asyncio
from contextlib import suppress
from typing import Literal

from sqlmodel import Session, col, select

from deskhand_contracts.lessons import LessonQuery, LessonStatus, NewLesson
from deskhand_contracts.proposals import Proposal
from deskhand_dhp.policy import ItemRule
from deskhand_runner.api.lessons.proposing import Lessons, lesson_in, saving_of
from deskhand_runner.conversations import proposals
from deskhand_runner.db.queries import SOLO, events_of
from deskhand_runner.db.rows import get
from deskhand_runner.db.tables import RunRow, WriteRow
from deskhand_runner.digital_humans import effective
from deskhand_runner.digital_humans.lessons.learning import taught_by
from deskhand_runner.platform.context import Context
from deskhand_runner.platform.packages import Packages
from deskhand_sentences.catalogue import Say
from deskhand_service.app import API
from deskhand_service.errors import Invalid
from deskhand_service.routes import Routes

route = Routes(f"{API}/digital-humans", "Lessons")


@route("POST", "/{id}/lessons", 201)
async def propose_lesson(context: Context, lessons: Lessons, id: str, body: NewLesson) -> Proposal:
    """Learns a routine from a run, and proposes it as the package's next version. 422 says why it could not."""
    await context.digital_human(id)
    run = await context.db.read(_run_to_learn_from, id, body.run_id)
    return proposals.view(await lessons.propose(id, run.id, body.item_rule))


@route("GET", "/{id}/lesson", scope="manage")
async def get_lesson(context: Context, packages: Packages, id: str, query: LessonQuery) -> LessonStatus:
    """Its lesson in plain words or, if a model does its work, whether a run could teach one."""
    row = await context.digital_human(id)
    policy, offer = effective.policy(row), None
    if policy.routine and effective.decider(row) == "routine":
        routine, rule = (
            (await packages.get(row.digest)).script(policy.routine),
            policy.item_rule or ItemRule(by="model"),
        )
        lesson = await asyncio.to_thread(lesson_in, routine, rule)
        return LessonStatus(lesson=lesson, offer=None, reads_instructions=_reads_instructions(routine, rule))
    with suppress(Invalid):
        run = await context.db.read(_run_to_learn_from, id, query.run_id)
        taught = await asyncio.to_thread(taught_by, row, await context.db.read(events_of, run.id))
        offer = None if row.team_id or row.conversation_id else saving_of(run.id, run.usage, taught)
    return LessonStatus(lesson=None, offer=offer, reads_instructions="always")


def _run_to_learn_from(session: Session, id: str, run_id: str | None) -> RunRow:
    written = (
        select(WriteRow.run_id).filter_by(digital_human_id=id, is_background=False).order_by(col(WriteRow.id).desc())
    )
    if not (run_id := run_id or session.exec(written.limit(1)).first()):
        raise Invalid(Say.TAUGHT_NO_WRITE())
    run = get(session, RunRow, run_id)
    if run.digital_human_id != id or run.kind != SOLO:
        raise Invalid(Say.NOT_ITS_OWN_RUN())
    if not (run.ended_at and run.has_steps):
        raise Invalid(Say.RUN_LOST_ITS_STEPS() if run.ended_at else Say.RUN_HAS_NOT_ENDED())
    return run


def _reads_instructions(routine: str, rule: ItemRule) -> Literal["always", "sometimes", "never"]:
    if ".decide(" in routine and (rule.by == "model" or "handleItems" not in routine):
        return "always"
    return "sometimes" if "handOver" in routine else "never"
