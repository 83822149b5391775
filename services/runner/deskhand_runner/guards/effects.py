"""Applies the mode to shell commands and to MCP tools that may write, and records each before it runs."""

import hashlib
from collections.abc import Collection

from deskhand_contracts.common import compact_json
from deskhand_contracts.events import Asked, Call, Event, Returned, Wrote
from deskhand_contracts.writes import MCP, SHELL, JournalEntry, Mode, Write
from deskhand_runner.guards.browser.doubts import OWNER_SAYS_ARRIVED, ask_about
from deskhand_runner.guards.browser.writes import NO, REHEARSED, YES
from deskhand_runner.guards.guard import Guard
from deskhand_runner.ledger import store as ledger
from deskhand_runner.ledger.account import block
from deskhand_runner.runs.job import Job
from deskhand_runner.tools import shell
from deskhand_runner.tools.interface import OutcomeUnknown, ToolError, Tools, arguments_of, refused, returned
from deskhand_service.ids import new_id

_BEGUN = "It was begun, and its end was not seen."


class Effects(Guard):
    def __init__(self, job: Job, inner: Tools, writing: Collection[str]) -> None:
        super().__init__(job, inner)
        self._writing = writing

    async def call(self, call: Call) -> list[Event]:
        if call.tool not in self._writing or call.fault:
            return await self.inner.call(call)
        try:
            write = self._write_of(call)
        except ToolError as error:
            return refused(call, str(error))
        earlier = [it for it in self.job.transcript.writes.values() if it.call_id == call.id]
        if earlier and (said := await self._settle_doubt(call, earlier[-1])):
            return said
        if kept_back := await self._objection(call, write):
            return [Wrote(write=kept_back), *refused(call, f"It did not run. {kept_back.detail or REHEARSED}")]
        return await self._perform(call, write)

    async def _settle_doubt(self, call: Call, begun: Write) -> list[Event] | None:
        """Its end was never recorded. None if it is to run again, which takes a crash and a clear no from the owner."""
        write = await ask_about(self.job, begun)
        if write.state == "failed":
            cause = next(e.write.detail for e in reversed(self.job.transcript.all(Wrote)) if _is_doubt(e, write.id))
            return None if cause == _BEGUN else refused(call, f"{cause} {write.detail}")
        if write.state == "sent" and write.blocks:  # Unlike an approval, the same command is due again tomorrow.
            await self.job.record([Wrote(write=write.but(blocks=False))])
        said = f"It was cut off, and its result is lost. {write.detail} Do not repeat it."
        return returned(call, said) if write.state == "sent" else refused(call, said)

    def _write_of(self, call: Call) -> Write:
        if call.tool == shell.NAME:
            method, what, body = SHELL, arguments_of(call, shell.Bash).command, ""
        else:
            method, what, body = MCP, call.tool.removeprefix("mcp__"), compact_json(call.args)
        request = JournalEntry(
            id=new_id("req"),
            call_id=call.id,
            method=method,
            url=what,
            body=body,
            fingerprint=hashlib.sha256(f"{method} {what} {body}".encode()).hexdigest(),
            as_read=None,
            background=False,
            fate="held",
        )
        now = self.job.runner.clock.now()
        return Write(id=new_id("w"), run_id=self.job.run_id, call_id=call.id, at=now, state="held", requests=[request])

    async def _objection(self, call: Call, write: Write) -> Write | None:
        job, key = self.job, f"{call.id}/allow"
        row, mode = await job.as_it_is_now()
        if job.package.spec.deskhand.under(row.policy).actions is not None:
            return write.but(state="refused", detail="Its policy has actions, and only those may write.")
        if mode == Mode.REHEARSE:
            return write
        has_arrived = any(
            (it.subject, it.detail) == (write.subject, OWNER_SAYS_ARRIVED) for it in job.transcript.writes.values()
        )
        if has_arrived or write.subject in await job.runner.database.read(ledger.never_again, row.id):
            return write.but(state="refused", detail="The same was cut off before, and may have had its effect.")
        if mode == Mode.ASK or key in job.transcript.answers:
            verb, whole = "run" if write.method == SHELL else "call", block(f"{write.url} {write.body}")
            text = f"May it {verb} this?\n\n{whole}"
            answer = job.ask(Asked(key=key, kind="approval", text=text, choices=[YES, NO]))
            if answer.choice != YES:
                return write.but(state="refused", detail=f"The owner said no. {answer.text or ''}".strip())
        return None

    async def _perform(self, call: Call, write: Write) -> list[Event]:
        def with_fate(fate: str, **changes: object) -> Write:
            return write.but(requests=[write.requests[0].model_copy(update={"fate": fate})], **changes)

        begun = with_fate("no_reply", state="unknown", detail=_BEGUN, blocks=True)
        await self.job.record([Wrote(write=begun)])
        try:
            events = await self.inner.call(call)
        except OutcomeUnknown as error:
            await self.job.record([Wrote(write=begun.but(detail=f"{error}."))])
            return await self.call(call)
        result = next(event for event in events if isinstance(event, Returned))
        fault = str(result.value).partition("\n")[0] if write.method == SHELL else "It answered with an error."
        return [Wrote(write=with_fate("answered", state="sent", detail="" if result.ok else fault)), *events]


def _is_doubt(event: Wrote, id: str) -> bool:
    return event.write.id == id and event.write.state == "unknown"
