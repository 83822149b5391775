"""Lists the tools that only a routine may call."""

from collections.abc import Awaitable, Callable
from typing import Any

from pydantic import BaseModel

from deskhand_contracts.events import Call, Event
from deskhand_runner.agent.deciders.choice import RunsModel
from deskhand_runner.agent.guards.browser.call import Browser
from deskhand_runner.agent.tools.lessons.items import ItemOutcome, ItemsReport, ItemsToDo, ItemTools
from deskhand_runner.agent.tools.lessons.judging import AskAboutItems, Decide, Judging
from deskhand_runner.platform.context import Context
from deskhand_runner.platform.tools import Tool, ToolError
from deskhand_runner.runs.context import RunContext


def routine_tools(context: Context, run: RunContext, browser: Browser, model: RunsModel) -> list[Tool]:
    def tool(name: str, arguments: type[BaseModel], work: Callable[[Call, Any], Awaitable[list[Event]]]) -> Tool:
        async def for_a_routine(call: Call, given: Any) -> list[Event]:
            if run.transcript.decider != "routine":
                raise ToolError(f"There is no tool '{name}'.")
            return await work(call, given)

        return Tool(name, arguments, for_a_routine, is_listed=False)

    judging, items = Judging(context, run, model), ItemTools(context, run, browser, model)
    return [
        tool("decide", Decide, judging.decide),
        tool("ask_about_items", AskAboutItems, judging.ask_the_owner),
        tool("items_to_do", ItemsToDo, items.to_do),
        tool("item_outcome", ItemOutcome, items.outcome),
        tool("report_items", ItemsReport, items.report),
    ]
