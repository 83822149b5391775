"""The tools of a Digital Human that is at work, beside the browser, the files and the web."""

from deskhand_runner.agent.tools.memory import memory_tools
from deskhand_runner.agent.tools.notifying import notifying_tool
from deskhand_runner.agent.tools.shell import ShellTool
from deskhand_runner.platform.context import Context
from deskhand_runner.platform.tools import Tool
from deskhand_runner.runs.context import RunContext


def tools_for_work(context: Context, run: RunContext, reporting: list[Tool]) -> list[Tool]:
    return [*memory_tools(run), notifying_tool(context.db, run), *reporting, ShellTool(context, run).tool()]
