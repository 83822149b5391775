"""The one place where a run's tools are put together, and wrapped in the guards. The outermost come last."""

from deskhand_runner.guards.browser.actions import Actions
from deskhand_runner.guards.browser.logins import Logins
from deskhand_runner.guards.browser.network import Network
from deskhand_runner.guards.browser.writes import Writes
from deskhand_runner.guards.budget import StepBudget
from deskhand_runner.guards.permissions import Permissions
from deskhand_runner.guards.redaction import Redaction
from deskhand_runner.guards.rehearsal import StagedMemory
from deskhand_runner.guards.repetition import Repetition
from deskhand_runner.runs.job import Job, Place
from deskhand_runner.tools.browser import BrowserTools
from deskhand_runner.tools.files import file_tools
from deskhand_runner.tools.interface import Tool, Toolbox, Tools
from deskhand_runner.tools.memory import MemoryTools
from deskhand_runner.tools.reports import ReportTools
from deskhand_runner.tools.team.board import BoardTools
from deskhand_runner.tools.team.checks import CheckTools
from deskhand_runner.tools.team.talk import TalkTools


async def guarded_tools(job: Job) -> Tools:
    """Halts the run, before a token is spent, if its login has expired."""
    writes = Writes(job, Network(job))
    browser = Logins(job, Actions(job, writes, reader=Logins(job, writes)))
    await browser.require_login()
    tools: Tools = Toolbox(
        [
            *BrowserTools(job, browser).tools(),
            *file_tools(job.files),
            *MemoryTools(job).tools(),
            *(_team_tools(job, job.place) if job.place else ReportTools(job).tools()),
        ]
    )
    for guard in (StagedMemory, Redaction, Permissions, Repetition, StepBudget):
        tools = guard(job, tools)
    return tools


def _team_tools(job: Job, place: Place) -> list[Tool]:
    return [*TalkTools(job, place).tools(), *BoardTools(job, place).tools(), *CheckTools(job, place).tools()]
