"""Puts a run's decider and its guarded tools together, and starts the loop."""

from deskhand_contracts.events import Event
from deskhand_runner.agent import loop
from deskhand_runner.agent.deciders.choice import ChosenDecider
from deskhand_runner.agent.guards.budget import Budgets
from deskhand_runner.agent.guards.chain import guarded_tools
from deskhand_runner.platform.models.pool import Connections
from deskhand_runner.platform.packages import Packages
from deskhand_runner.runs.context import RunContext
from deskhand_runner.runs.service import Runs


async def run_agent(runs: Runs, packages: Packages, connections: Connections, run: RunContext) -> list[Event]:
    budgets = Budgets(runs, run)
    async with guarded_tools(runs.context, runs.browser, packages, run, budgets) as tools:
        return await loop.work(run, ChosenDecider(runs.context, connections, run, budgets), tools)
