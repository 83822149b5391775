"""The one place where a run's tools are put together, and wrapped in the guards. The outermost come last."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial

from sqlmodel import Session

from deskhand_contracts.browser import BrowserClient
from deskhand_runner.agent.deciders.choice import RunsModel
from deskhand_runner.agent.guards.browser.actions import Actions
from deskhand_runner.agent.guards.browser.logins import Logins
from deskhand_runner.agent.guards.browser.network import Network
from deskhand_runner.agent.guards.browser.questions import Questions
from deskhand_runner.agent.guards.browser.read_back import ReadBack
from deskhand_runner.agent.guards.browser.verifier import Verifier
from deskhand_runner.agent.guards.browser.writes import Writes
from deskhand_runner.agent.guards.budget import Budgets, StepBudget
from deskhand_runner.agent.guards.mending import Mending
from deskhand_runner.agent.guards.other_computers import OtherComputers
from deskhand_runner.agent.guards.own_writes import OwnWrites
from deskhand_runner.agent.guards.permissions import AllowedTools
from deskhand_runner.agent.guards.redaction import Redaction
from deskhand_runner.agent.guards.rehearsal import StagedFiles, StagedMemory
from deskhand_runner.agent.guards.repetition import Repetition
from deskhand_runner.agent.guards.shell_and_mcp import ShellAndMcp
from deskhand_runner.agent.guards.site_rules import SiteRules
from deskhand_runner.agent.guards.unchanged import skip_if_unchanged
from deskhand_runner.agent.guards.unnamed_sites import UnnamedSites
from deskhand_runner.agent.retry import retry_while_unreachable
from deskhand_runner.agent.tools import shell
from deskhand_runner.agent.tools.browser import BrowserTools
from deskhand_runner.agent.tools.files import file_tools
from deskhand_runner.agent.tools.lessons.tools import routine_tools
from deskhand_runner.agent.tools.mcp.servers import ServerTools
from deskhand_runner.agent.tools.web import WebTools
from deskhand_runner.digital_humans.mcp_servers import addons_in, check_allowed, required_by
from deskhand_runner.digital_humans.permissions import permissions_of
from deskhand_runner.digital_humans.triggers.own_writes import watchers_among
from deskhand_runner.platform.context import Context
from deskhand_runner.platform.packages import Packages
from deskhand_runner.platform.tools import Toolbox, Tools
from deskhand_runner.runs.context import RunContext


@asynccontextmanager
async def guarded_tools(
    context: Context, client: BrowserClient, packages: Packages, run: RunContext, budgets: Budgets, model: RunsModel
) -> AsyncIterator[Tools]:
    """Halts the run, before a token is spent, if its login has expired, or if nothing has changed."""
    row, of_its_kind = run.digital_human, run.kind.tools(run)
    permissions = permissions_of(row, context.vault)
    required = await retry_while_unreachable(
        context.clock, partial(required_by, context, packages, row.workspace_id, run.package)
    )
    if not row.conversation_id:  # A conversation's draft can be given no server, and only rehearses.
        check_allowed(row, permissions, required)

    sites = SiteRules(run, lambda profile: retry_while_unreachable(context.clock, partial(client.login, profile)))
    network = Network(context, client, run, sites)
    writes = Writes(context, run, network)
    verifier = Verifier(context, run, Logins(context, client, run, writes))
    read_back = ReadBack(context, run, writes, verifier, network)
    questions = Questions(context, run, read_back)
    browser = Logins(context, client, run, Actions(context, run, questions, verifier))
    is_unlimited = await run.kind.others_may(run) == "everything"
    if is_unlimited and not run.kind.is_attended:  # The owner may only want to ask about a report.
        await browser.require_login()

    skills, watchers = await context.db.read(_surroundings, run)
    files_and_web = [*file_tools(run.files, skills), *WebTools(context, run).tools()]
    own = [*BrowserTools(context, run, browser).tools(), *files_and_web]
    own += routine_tools(context, run, browser, model) if run.setup.routine else []
    await skip_if_unchanged(context, run, network, sites, files_and_web)
    async with AsyncExitStack() as stack:
        stack.push_async_callback(network.stop_looking)
        servers = ServerTools(context, run)
        await servers.start(required if is_unlimited else [], stack)
        tools: Tools = Toolbox([*own, *of_its_kind, *servers.tools])
        if watchers:
            tools = OwnWrites(run, tools, context.db, watchers, {shell.NAME, *servers.writing_here})
        tools = ShellAndMcp(run, tools, context, {shell.NAME, *servers.writing})
        tools = StagedMemory(run, tools)
        tools = StagedFiles(run, tools)
        tools = Redaction(run, tools)
        tools = UnnamedSites(run, tools, context, sites)
        tools = AllowedTools(run, tools, has_shell=permissions.may_use_the_shell)
        tools = OtherComputers(run, tools)
        tools = Repetition(run, tools)
        tools = Mending(run, tools)
        yield StepBudget(run, tools, budgets)
        await questions.settle()
        await read_back.finish()


def _surroundings(session: Session, run: RunContext) -> tuple[list[str], list[str]]:
    """The skills to tell it of, and who would hear of the files that it writes."""
    row = run.digital_human
    required = (skill.folder for skill in run.package.spec.requires.skills)
    watchers = watchers_among(session, filter(None, [row.id, run.kind.team_id]))
    return [*row.skills, *required, *addons_in(session, row.workspace_id, "skill")], watchers
