"""Puts a run's decider and its guarded tools together, and starts the loop."""

from deskhand_contracts.events import Event
from deskhand_runner.agent import loop
from deskhand_runner.agent.deciders.choice import ChosenDecider, RunsModel
from deskhand_runner.agent.guards.budget import Budgets
from deskhand_runner.agent.guards.chain import guarded_tools
from deskhand_runner.platform.models.pool import Connections
from deskhand_runner.platform.packages import Packages
from deskhand_runner.runs.context import RunContext
from deskhand_runner.runs.service import Runs


async def run_agent(runs: Runs, packages: Packages, connections: Connections, run: RunContext) -> list[Event]:
    budgets = Budgets(runs, run)
    model = RunsModel(runs.context, connections, run, budgets)
    async with guarded_tools(runs.context, runs.browser, packages, run, budgets, model) as tools:
        return await loop.work(run, ChosenDecider(run, model), tools)
