"""The one place where a run's tools are put together, and wrapped in the guards. The outermost come last."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from sqlmodel import Session

from deskhand_runner.agent.context import RunContext, TeamContext
from deskhand_runner.agent.guards.browser.actions import Actions
from deskhand_runner.agent.guards.browser.logins import Logins
from deskhand_runner.agent.guards.browser.network import Network
from deskhand_runner.agent.guards.browser.verifier import Verifier
from deskhand_runner.agent.guards.browser.writes import Writes
from deskhand_runner.agent.guards.budget import StepBudget
from deskhand_runner.agent.guards.other_computers import OtherComputers, limit_of
from deskhand_runner.agent.guards.own_writes import OwnWrites
from deskhand_runner.agent.guards.permissions import AllowedTools
from deskhand_runner.agent.guards.redaction import Redaction
from deskhand_runner.agent.guards.rehearsal import StagedFiles, StagedMemory
from deskhand_runner.agent.guards.repetition import Repetition
from deskhand_runner.agent.guards.shell_and_mcp import ShellAndMcp
from deskhand_runner.agent.guards.site_rules import SiteRules
from deskhand_runner.agent.guards.unnamed_sites import UnnamedSites
from deskhand_runner.agent.tools import shell
from deskhand_runner.agent.tools.browser import BrowserTools
from deskhand_runner.agent.tools.conversation.collaborating import CollaborationTools
from deskhand_runner.agent.tools.conversation.operating import OperatingTools
from deskhand_runner.agent.tools.conversation.packages import PackageTools
from deskhand_runner.agent.tools.files import file_tools
from deskhand_runner.agent.tools.mcp.servers import ServerTools
from deskhand_runner.agent.tools.memory import MemoryTools
from deskhand_runner.agent.tools.notifying import notifying_tool
from deskhand_runner.agent.tools.reports import ReportTools
from deskhand_runner.agent.tools.shell import ShellTool
from deskhand_runner.agent.tools.team.board import BoardTools
from deskhand_runner.agent.tools.team.checks import CheckTools
from deskhand_runner.agent.tools.team.messages import MessageTools
from deskhand_runner.agent.tools.web import WebTools
from deskhand_runner.conversations.history import ConversationContext
from deskhand_runner.digital_humans.mcp_servers import addons_in
from deskhand_runner.digital_humans.triggers.own_writes import watchers_among
from deskhand_runner.platform.tools import Tool, Toolbox, Tools, canonical_name


@asynccontextmanager
async def guarded_tools(job: RunContext) -> AsyncIterator[Tools]:
    """Halts the run, before a token is spent, if its login has expired."""
    sites = SiteRules(job)
    writes = Writes(job, Network(job, sites))
    browser = Logins(job, Actions(job, writes, Verifier(job, Logins(job, writes))))
    is_unlimited = await limit_of(job) == "everything"
    if is_unlimited and not job.talk:  # The owner may only want to ask about a report.
        await browser.require_login()
    skills, watchers = await job.runner.database.read(_surroundings, job)
    own = [
        *BrowserTools(job, browser).tools(),
        *file_tools(job.files, skills),
        *WebTools(job).tools(),
        *(_assistants_tools(job, job.talk) if job.talk and job.digital_human.conversation_id else _workers_tools(job)),
    ]
    async with AsyncExitStack() as stack:
        servers = ServerTools(job)
        if is_unlimited:
            await servers.start(stack)
        job.transcript.server_tools = _names(servers.tools, own)
        tools: Tools = Toolbox([*own, *servers.tools])
        if watchers:
            tools = OwnWrites(job, tools, watchers, {shell.NAME, *servers.writing_here})
        tools = ShellAndMcp(job, tools, {shell.NAME, *servers.writing})
        tools = Redaction(job, StagedFiles(job, StagedMemory(job, tools)))
        tools = UnnamedSites(job, tools, sites)
        for guard in (AllowedTools, OtherComputers, Repetition, StepBudget):
            tools = guard(job, tools)
        yield tools
        await writes.settle()


def _surroundings(session: Session, job: RunContext) -> tuple[list[str], list[str]]:
    """The skills to tell it of, and who would hear of the files that it writes."""
    row = job.digital_human
    required = (skill.folder for skill in job.package.spec.requires.skills)
    targets = [row.id, job.place.roster.team.id] if job.place else [row.id]
    return [*row.skills, *required, *addons_in(session, row.workspace_id, "skill")], watchers_among(session, targets)


def _names(of_servers: list[Tool], own: list[Tool]) -> dict[str, str]:
    """A prompt may name a server's tool without its server, which works unless one of ours has that name."""
    names = {canonical_name(tool.name): tool.name for tool in of_servers}
    return {short: name for short, name in names.items() if all(short != tool.name for tool in own)} | {
        tool.name: tool.name for tool in of_servers
    }


def _workers_tools(job: RunContext) -> list[Tool]:
    reporting = _team_tools(job, job.place) if job.place else ReportTools(job).tools()
    return [*MemoryTools(job).tools(), notifying_tool(job), *reporting, ShellTool(job).tool()]


def _assistants_tools(job: RunContext, talk: ConversationContext) -> list[Tool]:
    return [tool for kind in (CollaborationTools, PackageTools, OperatingTools) for tool in kind(job, talk).tools()]


def _team_tools(job: RunContext, place: TeamContext) -> list[Tool]:
    return [*MessageTools(job, place).tools(), *BoardTools(job, place).tools(), *CheckTools(job, place).tools()]
