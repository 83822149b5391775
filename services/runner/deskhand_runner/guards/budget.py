"""Budgets, checked before each tool call and each model request."""

from collections.abc import Callable

from deskhand_contracts.budgets import Limits
from deskhand_contracts.events import Call, Ended, Event
from deskhand_contracts.runs import Status, Usage
from deskhand_runner.guards.guard import Guard
from deskhand_runner.runs.job import Halt, Job
from deskhand_runner.spending.store import exceeded, spent_on
from deskhand_runner.tools.reports import is_final_report

# A reply that may be no longer than this could not hold a call.
SHORTEST_REPLY = 256


class StepBudget(Guard):
    async def call(self, call: Call) -> list[Event]:
        # A run that has done its work within the budget may still say so.
        if not is_final_report(call):
            for period, limits, spent in await _budgets(self.job):
                if over := exceeded(Limits(steps=limits.steps), spent + Usage(steps=1)):
                    raise _stop(f"Its budget of {over} a {period} is used up.")
        return await self.inner.call(call)


async def affordable_reply(job: Job, request_tokens: int, most: int, price: Callable[[Usage], float | None]) -> int:
    """How many tokens the reply to a request may have, so that the two together stay within every budget."""
    for period, limits, spent in await _budgets(job):
        while True:
            cost = Usage(input_tokens=request_tokens, output_tokens=most)
            if limits.usd is not None:
                if (usd := price(cost)) is None:
                    raise _stop("It has a money budget, but its model's price is not known. Give the model a 'price'.")
                cost.usd = usd
            if not (over := exceeded(limits.model_copy(update={"steps": None}), spent + cost)):
                break
            if most <= SHORTEST_REPLY:
                raise _stop(f"Its budget of {over} a {period} has no room for another model request.")
            most = max(most // 2, SHORTEST_REPLY)
    return most


async def _budgets(job: Job) -> list[tuple[str, Limits, Usage]]:
    budget = job.digital_human.budget
    budgets: list[tuple[str, Limits, Usage]] = [("run", budget.per_run, job.transcript.usage)]
    if budget.per_day != Limits():
        spent = await job.runner.database.read(spent_on, job.digital_human.id, job.runner.today())
        budgets.append(("day", budget.per_day, spent))
    return budgets


def _stop(reason: str) -> Halt:
    return Halt(Ended(status=Status.FAILED, reason=reason))
