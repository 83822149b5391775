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
from deskhand_runner.agent.context import Halt, RunContext
from deskhand_runner.agent.guards.balances import BudgetBalance, shared_balances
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


async def affordable_reply(
    job: RunContext, request_tokens: int, most: int, price: Callable[[Usage], float | None]
) -> int:
    """How many tokens the reply to a request may have, so that the two together stay within every budget."""

    def a_request(balances: list[BudgetBalance]) -> Usage:
        cost = Usage(input_tokens=request_tokens, output_tokens=most)
        for balance in balances:
            while True:
                if balance.limits.usd is not None:
                    if (usd := price(cost)) is None:
                        raise _stop(
                            balance, "is in money, but the model's price is not known. Give the model a 'price'"
                        )
                    cost.usd = usd
                if not (over := exceeded(balance.limits.model_copy(update={"steps": None}), balance.spent + cost)):
                    break
                if cost.output_tokens <= SHORTEST_REPLY:
                    raise _reached(balance, over, "has no room for another model request")
                cost.output_tokens = max(cost.output_tokens // 2, SHORTEST_REPLY)
        return cost

    is_shared = job.place is not None or any(limits != Limits() for limits in _shared_limits(job))
    return (await _reserve(job, a_request, is_shared=is_shared)).output_tokens


def _a_step(balances: list[BudgetBalance]) -> Usage:
    for balance in balances:
        if over := exceeded(Limits(steps=balance.limits.steps), balance.spent + _STEP):
            raise _reached(balance, over, "is used up")
    return _STEP


async def _reserve(job: RunContext, cost_within: Callable[[list[BudgetBalance]], Usage], *, is_shared: bool) -> Usage:
    runner, own = job.runner, BudgetBalance("run", job.digital_human.budget.per_run, job.transcript.usage)

    def reserve(session: Session) -> Usage:
        recorder = recorder_of(session, job.run_id, runner.clock.now())
        balances = shared_balances(recorder, runner.today())
        if job.place:  # So a limit on steps that is set during a turn holds from its next request.
            job.place.roster.team.budget = get(session, TeamRow, job.place.roster.team.id).budget
        cost = cost_within([*balances, own])
        if any(balance.reserved != Usage() and _is_crowded(balance, cost) for balance in balances):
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


def _is_crowded(balance: BudgetBalance, cost: Usage) -> bool:
    limits = Limits(steps=balance.limits.steps) if cost.steps else balance.limits.model_copy(update={"steps": None})
    return exceeded(limits, balance.spent + balance.reserved + cost) is not None


def _shared_limits(job: RunContext) -> list[Limits]:
    team = job.place.roster.team.budget if job.place else None
    return [job.digital_human.budget.per_day, *([team.per_run, team.per_day] if team else [])]


def _reached(balance: BudgetBalance, limit: str, how: str) -> Halt:
    halt = _stop(balance, f"of {limit} a {balance.period} {how}")
    return _DayIsSpent(halt, limit) if balance.period == "day" and not balance.is_the_teams else halt


def _stop(balance: BudgetBalance, why: str) -> Halt:
    if balance.is_the_teams:
        return Halt(Concluded(status=Status.FAILED, reason=f"The team's budget {why}."))
    return Halt(Ended(status=Status.FAILED, reason=f"Its budget {why}."))


class _DayIsSpent(Halt):
    def __init__(self, halt: Halt, limit: str) -> None:
        super().__init__(halt.event)
        self.limit = limit


class _Reserved(Exception):
    """There is room only if others spend less than they have reserved."""
