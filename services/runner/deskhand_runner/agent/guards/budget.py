"""Budgets, checked before each tool call and each model request.

Runs that share a budget reserve the most that a step can cost before they take it. So the cap holds however many
work at once, and one that finds the rest reserved waits to see what the others really spend.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from sqlalchemy import ColumnElement
from sqlmodel import Session, col, select

from deskhand_contracts.budgets import Limits
from deskhand_contracts.events import Call, Concluded, Ended, Event
from deskhand_contracts.runs import Status, Usage
from deskhand_runner.agent.guards.guard import Guard
from deskhand_runner.db.rows import get
from deskhand_runner.db.tables import DigitalHumanRow, RunRow
from deskhand_runner.platform.spending import daily_budget
from deskhand_runner.platform.spending.queries import exceeded, spent_on
from deskhand_runner.platform.tools import Tools
from deskhand_runner.platform.watch import LOOK_EVERY_SECONDS
from deskhand_runner.runs.context import BudgetBalance, Halt, RunContext
from deskhand_runner.runs.record import Recorder
from deskhand_runner.runs.service import Runs

# A reply that may be no longer than this could not hold a call.
SHORTEST_REPLY = 256

_STEP = Usage(steps=1)


class StepBudget(Guard):
    def __init__(self, run: RunContext, inner: Tools, budgets: "Budgets") -> None:
        super().__init__(run, inner)
        self._budgets = budgets

    async def call(self, call: Call) -> list[Event]:
        if not self.run.kind.is_last_call(call):
            await self._budgets.reserve_a_step()
        return await self.inner.call(call)


class Budgets:
    def __init__(self, runs: Runs, run: RunContext) -> None:
        self._runs, self._context, self._run = runs, runs.context, run
        self._shared = [run.digital_human.budget.per_day, *run.kind.shared_limits]

    async def reserve_a_step(self) -> None:
        await self._reserve(_a_step, is_shared=any(limits.steps is not None for limits in self._shared))

    async def affordable_reply(self, request_tokens: int, most: int, price: Callable[[Usage], float | None]) -> int:
        """How many tokens the reply to a request may have, so that the two together stay within every budget."""
        is_shared = bool(self._run.kind.shared_limits) or any(limits != Limits() for limits in self._shared)
        wanted = Usage(input_tokens=request_tokens, output_tokens=most)
        return (await self._reserve(partial(_a_request, wanted, price), is_shared=is_shared)).output_tokens

    async def _reserve(self, cost_within: Callable[[list[BudgetBalance]], Usage], *, is_shared: bool) -> Usage:
        db, run = self._context.db, self._run
        own = BudgetBalance("run", run.digital_human.budget.per_run, run.transcript.usage)

        def reserve(session: Session) -> Usage:
            recorder = self._runs.lock(session, run.id)
            balances = self._shared_balances(recorder)
            # So a limit on steps that is set during a turn holds from its next request.
            self._shared = [balance.limits for balance in balances]
            cost = cost_within([*balances, own])
            if any(balance.reserved != Usage() and _is_crowded(balance, cost) for balance in balances):
                raise _Reserved  # Not a return: a transaction that commits would wake all who wait.
            recorder.run.reserved = cost
            return cost

        def note_reached(session: Session, limit: str) -> None:
            row = get(session, DigitalHumanRow, run.digital_human.id, lock=True)
            daily_budget.note_reached(session, self._context.local_time(), row, limit)

        while is_shared:
            written = db.next_write
            try:
                return await db.write(reserve)
            except _DayIsSpent as spent:
                await db.write(note_reached, spent.limit)
                raise
            except _Reserved:
                with suppress(TimeoutError):
                    await asyncio.wait_for(written.wait(), LOOK_EVERY_SECONDS)
        return cost_within([own])

    def _shared_balances(self, recorder: Recorder) -> list[BudgetBalance]:
        session, own, of_its_kind = recorder.session, recorder.digital_human, recorder.kind and recorder.kind.balances()
        if own.budget.per_day == Limits():
            return of_its_kind or []
        spent = spent_on(session, self._context.today(), digital_human_id=own.id)
        reserved = reserved_by_others(session, recorder.run, col(RunRow.digital_human_id) == own.id)
        return [BudgetBalance("day", own.budget.per_day, spent, reserved), *(of_its_kind or [])]


def reserved_by_others(session: Session, run: RunRow, sharing: ColumnElement[bool]) -> Usage:
    others = select(col(RunRow.reserved)).where(sharing, RunRow.status == Status.RUNNING, RunRow.id != run.id)
    return sum(filter(None, session.exec(others)), Usage())


def _a_request(wanted: Usage, price: Callable[[Usage], float | None], balances: list[BudgetBalance]) -> Usage:
    cost = wanted.model_copy()
    for balance in balances:
        while True:
            if balance.limits.usd is not None:
                if (usd := price(cost)) is None:
                    raise _stop(balance, "is in money, but the model's price is not known. Give the model a 'price'")
                cost.usd = usd
            if not (over := exceeded(balance.limits.model_copy(update={"steps": None}), balance.spent + cost)):
                break
            if cost.output_tokens <= SHORTEST_REPLY:
                raise _reached(balance, over, "has no room for another model request")
            cost.output_tokens = max(cost.output_tokens // 2, SHORTEST_REPLY)
    return cost


def _a_step(balances: list[BudgetBalance]) -> Usage:
    for balance in balances:
        if over := exceeded(Limits(steps=balance.limits.steps), balance.spent + _STEP):
            raise _reached(balance, over, "is used up")
    return _STEP


def _is_crowded(balance: BudgetBalance, cost: Usage) -> bool:
    limits = Limits(steps=balance.limits.steps) if cost.steps else balance.limits.model_copy(update={"steps": None})
    return exceeded(limits, balance.spent + balance.reserved + cost) is not None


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
