"""Budgets, checked before each tool call and each model request.

Runs that share a budget reserve the most that a step can cost before they take it. So the cap holds however many
work at once, and one that finds the rest reserved waits to see what the others really spend.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from sqlmodel import Session

from deskhand_contracts.budgets import Limits
from deskhand_contracts.events import Call, Concluded, Ended, Event
from deskhand_contracts.runs import Status, Usage
from deskhand_runner.agent.context import Halt, Job
from deskhand_runner.agent.guards.balances import Purse, shared_purses
from deskhand_runner.agent.guards.guard import Guard
from deskhand_runner.agent.tools.reports import is_final_report
from deskhand_runner.db.rows import get
from deskhand_runner.db.tables import DigitalHumanRow, TeamRow
from deskhand_runner.platform.spending import daily_budget
from deskhand_runner.platform.spending.queries import exceeded
from deskhand_runner.platform.watch import LOOK_EVERY_SECONDS
from deskhand_runner.runs.recorders import recorder_of

# A reply that may be no longer than this could not hold a call.
SHORTEST_REPLY = 256

_STEP = Usage(steps=1)


class StepBudget(Guard):
    async def call(self, call: Call) -> list[Event]:
        job = self.job
        # A run that has done its work within the budget may still say so.
        if not (call.tool == "team_complete" if job.place else is_final_report(call)):
            await _reserve(job, _a_step, is_shared=any(limits.steps is not None for limits in _shared_limits(job)))
        return await self.inner.call(call)


async def affordable_reply(job: Job, request_tokens: int, most: int, price: Callable[[Usage], float | None]) -> int:
    """How many tokens the reply to a request may have, so that the two together stay within every budget."""

    def a_request(purses: list[Purse]) -> Usage:
        cost = Usage(input_tokens=request_tokens, output_tokens=most)
        for purse in purses:
            while True:
                if purse.limits.usd is not None:
                    if (usd := price(cost)) is None:
                        raise _stop(purse, "is in money, but the model's price is not known. Give the model a 'price'")
                    cost.usd = usd
                if not (over := exceeded(purse.limits.model_copy(update={"steps": None}), purse.spent + cost)):
                    break
                if cost.output_tokens <= SHORTEST_REPLY:
                    raise _reached(purse, over, "has no room for another model request")
                cost.output_tokens = max(cost.output_tokens // 2, SHORTEST_REPLY)
        return cost

    is_shared = job.place is not None or any(limits != Limits() for limits in _shared_limits(job))
    return (await _reserve(job, a_request, is_shared=is_shared)).output_tokens


def _a_step(purses: list[Purse]) -> Usage:
    for purse in purses:
        if over := exceeded(Limits(steps=purse.limits.steps), purse.spent + _STEP):
            raise _reached(purse, over, "is used up")
    return _STEP


async def _reserve(job: Job, cost_within: Callable[[list[Purse]], Usage], *, is_shared: bool) -> Usage:
    runner, own = job.runner, Purse("run", job.digital_human.budget.per_run, job.transcript.usage)

    def reserve(session: Session) -> Usage:
        recorder = recorder_of(session, job.run_id, runner.clock.now())
        purses = shared_purses(recorder, runner.today())
        if job.place:  # So a limit on steps that is set during a turn holds from its next request.
            job.place.roster.team.budget = get(session, TeamRow, job.place.roster.team.id).budget
        cost = cost_within([*purses, own])
        if any(purse.reserved != Usage() and _is_crowded(purse, cost) for purse in purses):
            raise _Reserved  # Not a return: a transaction that commits would wake all who wait.
        recorder.run.reserved = cost
        return cost

    def note_reached(session: Session, limit: str) -> None:
        row = get(session, DigitalHumanRow, job.digital_human.id, lock=True)
        daily_budget.note_reached(session, runner.local_time(), row, limit)

    while is_shared:
        written = runner.database.next_write
        try:
            return await runner.database.write(reserve)
        except _DayIsSpent as spent:
            await runner.commit(note_reached, spent.limit)
            raise
        except _Reserved:
            with suppress(TimeoutError):
                await asyncio.wait_for(written.wait(), LOOK_EVERY_SECONDS)
    return cost_within([own])


def _is_crowded(purse: Purse, cost: Usage) -> bool:
    limits = Limits(steps=purse.limits.steps) if cost.steps else purse.limits.model_copy(update={"steps": None})
    return exceeded(limits, purse.spent + purse.reserved + cost) is not None


def _shared_limits(job: Job) -> list[Limits]:
    team = job.place.roster.team.budget if job.place else None
    return [job.digital_human.budget.per_day, *([team.per_run, team.per_day] if team else [])]


def _reached(purse: Purse, limit: str, how: str) -> Halt:
    halt = _stop(purse, f"of {limit} a {purse.period} {how}")
    return _DayIsSpent(halt, limit) if purse.period == "day" and not purse.is_the_teams else halt


def _stop(purse: Purse, why: str) -> Halt:
    if purse.is_the_teams:
        return Halt(Concluded(status=Status.FAILED, reason=f"The team's budget {why}."))
    return Halt(Ended(status=Status.FAILED, reason=f"Its budget {why}."))


class _DayIsSpent(Halt):
    def __init__(self, halt: Halt, limit: str) -> None:
        super().__init__(halt.event)
        self.limit = limit


class _Reserved(Exception):
    """There is room only if others spend less than they have reserved."""
