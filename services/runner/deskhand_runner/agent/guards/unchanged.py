"""Ends a run before a model is called, if all that the last run read is as it was."""

from sqlmodel import Session, col

from deskhand_contracts.browser import BrowserReply
from deskhand_contracts.events import Call, Decided, Ended, Returned
from deskhand_contracts.runs import DeciderName, Status
from deskhand_contracts.writes import Mode
from deskhand_runner.agent.deciders.prompt import result_text
from deskhand_runner.agent.guards.browser.call import GuardedCall
from deskhand_runner.agent.guards.browser.network import Network
from deskhand_runner.agent.guards.redaction import Redaction
from deskhand_runner.agent.guards.site_rules import SiteRules
from deskhand_runner.agent.tools.browser import BrowserTools
from deskhand_runner.db.queries import events_of, solo_runs
from deskhand_runner.db.rows import get
from deskhand_runner.db.tables import RunRow
from deskhand_runner.platform.context import Context
from deskhand_runner.platform.steady_text import steady
from deskhand_runner.platform.tools import Tool, Toolbox
from deskhand_runner.runs.context import Halt, RunContext
from deskhand_runner.runs.inputs import with_memory
from deskhand_runner.runs.transcript import Transcript
from deskhand_sentences.catalogue import Say

# What these bring is in the run's inputs, or is no news.
_READ_NOTHING = ("report_to_user", "memory_read", "memory_update", "notify_channel", "Write", "Edit", "Skill")
_READ = ("Read", "Glob", "Grep", "WebFetch", "web_search")
_SAVE_A_FILE = ("browser_screenshot", "browser_download")


class _Rereading:
    """A browser in which every write is held, in a session of its own."""

    def __init__(self, network: Network) -> None:
        self.by_model = False
        self._network = network

    async def send(self, call: GuardedCall) -> BrowserReply:
        return await self._network.send_aside(call, by_model=self.by_model)


async def skip_if_unchanged(
    context: Context, run: RunContext, network: Network, sites: SiteRules, others: list[Tool]
) -> None:
    """It makes the last run's calls again. Nothing of that is recorded, so after a crash it just starts over."""
    if not run.digital_human.only_when_changed or run.transcript.all(Decided):
        return
    if not (reads := _reads_in(await context.db.read(_last_run, run), run)):
        return
    await sites.refresh(run.digital_human)
    browser = _Rereading(network)
    tools = Redaction(run, Toolbox([*BrowserTools(context, run, browser).tools(), *others]))
    try:
        for decider, call, result in reads:
            browser.by_model = decider == "model"
            again = next(event for event in await tools.call(call) if isinstance(event, Returned))
            if _gist(again, run) != _gist(result, run):
                return
    finally:
        await network.stop_looking()
    raise Halt(Ended(status=Status.SKIPPED, reason=Say.NOTHING_HAS_CHANGED()))


def _last_run(session: Session, run: RunContext) -> Transcript:
    """It is empty unless that run ended well, and went by the same package, settings and memory."""
    own = get(session, RunRow, run.id)
    earlier = solo_runs(own.digital_human_id).where(col(RunRow.inputs).is_not(None), RunRow.id != own.id)
    last = session.exec(earlier.order_by(col(RunRow.id).desc()).limit(1)).first()
    if not (own.inputs and last and last.status in (Status.SUCCEEDED, Status.SKIPPED)):
        return Transcript()
    if last.inputs != with_memory(session, own):
        return Transcript()
    return Transcript(events_of(session, last.id))


def _reads_in(last: Transcript, run: RunContext) -> list[tuple[DeciderName, Call, Returned]]:
    """None if it may have left work undone, or read something that cannot be read again unnoticed."""
    work = [write for write in last.writes.values() if not write.is_background]
    if last.answers or (work and run.setup.mode != Mode.REHEARSE):
        return []
    deciders = [turn.decider for turn in last.all(Decided) for _ in turn.calls]
    steps = [it for it in zip(deciders, last.calls, last.results, strict=False) if it[1].tool not in _READ_NOTHING]
    for _, call, result in steps:
        is_a_read = call.tool in _READ or (call.tool.startswith("browser_") and call.tool not in _SAVE_A_FILE)
        if not (is_a_read and result.ok) or "filePath" in call.args or run.secrets.are_in(call.args):
            return []
    return steps


def _gist(result: Returned, run: RunContext) -> str:
    return steady(result_text(result.model_copy(update={"notes": []})), run.setup.now)
