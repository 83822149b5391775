"""Asks the owner about a step's writes, and after a yes has the step taken again."""

from deskhand_contracts.browser import BrowserReply
from deskhand_contracts.commands import Evaluate, RunScript, Settle, Snapshot
from deskhand_contracts.runs import ALWAYS, ARRIVED, DID_NOT_ARRIVE, YES
from deskhand_contracts.writes import Reason, Write
from deskhand_runner.agent.guards import consent
from deskhand_runner.agent.guards.browser.call import Browser, EffectivePolicy, GuardedCall
from deskhand_runner.agent.guards.browser.writes import writes_of
from deskhand_runner.agent.guards.consent import REHEARSED
from deskhand_runner.ledger.transitions import QUESTIONS, because
from deskhand_runner.platform.context import Context
from deskhand_runner.runs.context import RunContext


class Questions:
    def __init__(self, context: Context, run: RunContext, inner: Browser) -> None:
        self._context = context
        self._run = run
        self._inner = inner
        self._may_write_later = False

    async def send(self, call: GuardedCall) -> BrowserReply:
        reply = None
        if call.page != "current" or not self._run.transcript.has_asked_about(call.id):
            reply = await self._inner.send(call)
            self._may_write_later = reply.may_write_later
        if call.page == "current":
            await self._ask_the_owner(call)
        if reply is None:
            return await self._after_the_answers(call)
        writes = writes_of(self._run, call)
        reply.notes += [_note(it) for it in writes if it.state not in ("sent", "verified") or it.result_lost]
        return reply

    async def settle(self) -> None:
        """Before a run ends, its page may send what a click has queued."""
        id = f"end{len(self._run.transcript.calls)}"
        if self._may_write_later or self._run.transcript.has_asked_about(id):
            await self.send(GuardedCall(id, Settle(), await EffectivePolicy.now(self._context.db, self._run)))

    async def _ask_the_owner(self, call: GuardedCall) -> None:
        run = self._run
        if unknown := [write for write in writes_of(self._run, call) if write.state == "unknown"]:
            await consent.ask_whether_arrived(run, unknown)
        if held := [write for write in writes_of(self._run, call) if write.reason in QUESTIONS and not write.allowed]:
            earlier = (it for it in run.transcript.writes.values() if it.allowed and it.call_id == call.repeats)
            await self._run.save_writes([because(write, Reason.CHANGED) for write in earlier])
            answer = consent.ask_to_allow(run, f"{call.id}/allow", consent.may_it_do(held), held)
            await self._run.save_writes([consent.after_the_answer(write, answer) for write in held])

    async def _after_the_answers(self, call: GuardedCall) -> BrowserReply:
        writes, transcript = writes_of(self._run, call), self._run.transcript
        answers = {answer.choice for key, answer in transcript.answers.items() if key.startswith(f"{call.id}/")}
        if answers & {YES, ALWAYS} and not any(map(_stands_in_the_way, writes)):
            reply = await self.send(call.step("again", repeats=call.id))
            reply.notes += [_note(it) for it in writes_of(self._run, call) if it.allowed]
            return reply
        can_redo = DID_NOT_ARRIVE in answers and not any(it.blocks or it.state == "sent" for it in writes)
        if can_redo and isinstance(call.command, RunScript | Evaluate) and transcript.decider == "routine":
            return await self.send(call.step("again"))  # A routine cannot be told to redo a step.
        said = " ".join([*map(_note, writes), "The page was opened anew."])
        has_worked = ARRIVED in answers and all(write.state in ("sent", "verified", "refused") for write in writes)
        reply = BrowserReply(ok=has_worked, value={"success": True, "note": said} if has_worked else said)
        if transcript.decider == "model" and not isinstance(call.command, Settle):
            page = await self.send(GuardedCall(f"{call.id}.page", Snapshot(), call.rules))
            reply.view = page.view and page.view.model_copy(update={"text": str(page.value)})
        return reply


def _stands_in_the_way(write: Write) -> bool:
    """Of taking its step again. One that the site answered does not: the page is given that answer once more."""
    return write.blocks and write.reason not in (Reason.ANSWERED, Reason.READ_BACK)


def _note(write: Write) -> str:
    request = f"{write.name} {write.named_item or ''}" if write.name else f"{write.method} {(write.url or '')[:300]}"
    if write.allowed:
        return f"The owner has allowed {request} once, but it was not sent. Take the step again."
    if write.state == "held":
        why = REHEARSED if write.reason == Reason.REHEARSAL else write.detail or "It was held."
        return f"{request} did not leave. {why}"
    warning = " Do not send it again." if write.blocks or write.result_lost else ""
    return f"{request}: {write.state}. {write.detail}{warning}"
