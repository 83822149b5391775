"""Puts shell commands, and MCP tools that may write, through the ledger."""

import hashlib
from collections.abc import Collection

from deskhand_contracts.changing_values import without_changing
from deskhand_contracts.common import compact_json
from deskhand_contracts.events import Call, Event, Returned, Wrote
from deskhand_contracts.writes import MCP, SHELL, JournalEntry, Reason, Write
from deskhand_runner.agent.guards.consent import REHEARSED, ask_whether_arrived, claim_after_asking
from deskhand_runner.agent.guards.guard import Guard
from deskhand_runner.agent.tools import shell
from deskhand_runner.db.tables import DigitalHumanRow
from deskhand_runner.digital_humans.permissions import permissions_of
from deskhand_runner.ledger import outcomes
from deskhand_runner.ledger.report import block
from deskhand_runner.ledger.rules import Terms
from deskhand_runner.ledger.transitions import because
from deskhand_runner.platform import sandbox
from deskhand_runner.platform.context import Context
from deskhand_runner.platform.tools import OutcomeUnknown, ToolError, Tools, arguments_of, refused, returned
from deskhand_runner.runs.context import RunContext
from deskhand_service.ids import new_id


class ShellAndMcp(Guard):
    def __init__(self, run: RunContext, inner: Tools, context: Context, writing: Collection[str]) -> None:
        super().__init__(run, inner)
        self._context = context
        self._writing = writing

    async def call(self, call: Call) -> list[Event]:
        if call.tool not in self._writing or call.fault:
            return await self.inner.call(call)
        run = self.run
        row, mode = await run.as_it_is_now()
        try:
            request = self._request_of(call, row)
        except ToolError as error:
            return refused(call, str(error))
        earlier = [it for it in run.transcript.writes.values() if it.call_id == call.id]
        if earlier and (said := await self._go_on_from(call, earlier[-1])):
            return said
        terms = Terms(mode, only_actions=run.package.spec.deskhand.under(row.policy).actions is not None)
        question = (
            f"May it {'run' if request.method == SHELL else 'call'} this?\n\n{block(f'{request.url} {request.body}')}"
        )
        write = outcomes.new_write(request, run.id, call.id, self._context.clock.now())
        write = await claim_after_asking(run, write, terms, f"{call.id}/allow", question)
        return await self._perform(call, write) if write.reason == Reason.CLAIMED else _not_run(call, write)

    async def _go_on_from(self, call: Call, begun: Write) -> list[Event] | None:
        """The call's result was never recorded. None if it is to run again, which takes a crash and a clear no."""
        if begun.state in ("held", "refused"):
            return _not_run(call, begun)
        [write] = await ask_whether_arrived(self.run, [begun])
        if write.state == "failed":
            states = (event.write for event in reversed(self.run.transcript.all(Wrote)))
            unknown = next(it for it in states if it.id == write.id and it.state == "unknown")
            return refused(call, f"{unknown.detail} {write.detail}") if unknown.reason == Reason.CUT_OFF else None
        said = f"It was cut off, and its result is lost. {write.detail} Do not repeat it."
        return returned(call, said) if write.state == "sent" else refused(call, said)

    def _request_of(self, call: Call, row: DigitalHumanRow) -> JournalEntry:
        if call.tool == shell.NAME:
            method, what, body = SHELL, arguments_of(call, shell.Bash).command, ""
        else:
            method, what, body = MCP, call.tool.removeprefix("mcp__"), compact_json(call.args)
        permission = permissions_of(row, self._context.vault).shell
        reaches_out = (
            not sandbox.has_sandbox() or (permission and permission.network) or any(it.writable for it in row.folders)
        )
        same = compact_json(without_changing(dict(sorted(call.args.items())), None)) if method == MCP else ""
        return JournalEntry(
            id=new_id("req"),
            call_id=call.id,
            method=method,
            url=what,
            body=body,
            fingerprint=hashlib.sha256(f"{method} {what} {same}".encode()).hexdigest(),
            as_read=None,
            background=False,
            is_query=method == SHELL and not reaches_out,
            fate="held",
        )

    async def _perform(self, call: Call, claimed: Write) -> list[Event]:
        try:
            events = await self.inner.call(call)
        except OutcomeUnknown as error:
            await self.run.record([Wrote(write=because(claimed, Reason.CUT_OFF, f"{error}."))])
            return await self.call(call)
        result = next(event for event in events if isinstance(event, Returned))
        answered = [claimed.requests[0].model_copy(update={"fate": "answered"})]
        fault = str(result.value).partition("\n")[0] if claimed.method == SHELL else "It answered with an error."
        reason, fact = (Reason.ANSWERED, "") if result.ok else (Reason.REJECTED, fault)
        return [Wrote(write=because(claimed, reason, fact, answered)), *events]


def _not_run(call: Call, write: Write) -> list[Event]:
    return refused(call, f"It did not run. {write.detail or REHEARSED}")
