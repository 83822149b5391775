"""Puts each request that belongs to no action through the ledger, as the browser is about to send it."""

from dataclasses import replace
from functools import partial

from deskhand_contracts.browser import BrowserReply, Verdict, WritePermit
from deskhand_contracts.commands import Evaluate, RunScript, Settle, Snapshot
from deskhand_contracts.events import Event, Wrote
from deskhand_contracts.runs import ALWAYS, ARRIVED, DID_NOT_ARRIVE, YES
from deskhand_contracts.writes import JournalEntry, Mode, Reason, Write
from deskhand_runner.agent.guards import consent
from deskhand_runner.agent.guards.browser.call import Browser, EffectivePolicy, GuardedCall
from deskhand_runner.agent.guards.consent import REHEARSED
from deskhand_runner.ledger import claims, outcomes, transitions
from deskhand_runner.ledger.report import describe
from deskhand_runner.ledger.rules import Terms
from deskhand_runner.ledger.transitions import QUESTIONS, because
from deskhand_runner.platform.context import Context
from deskhand_runner.runs.context import RunContext
from deskhand_sentences.catalogue import Say
from deskhand_sentences.coded import joined


class Writes:
    def __init__(self, context: Context, run: RunContext, inner: Browser) -> None:
        self._context = context
        self._run = run
        self._inner = inner
        self._may_write_later = False

    async def send(self, call: GuardedCall) -> BrowserReply:
        reply = None
        if call.page != "current" or not self._run.transcript.has_asked_about(call.id):
            judge = partial(self._judge, call)
            reply = await self._inner.send(replace(call, permit=await self._permit(call.rules), judge=judge))
            await self._record(call, reply)
            self._may_write_later = reply.may_write_later
        if call.page == "current":
            await self._ask_the_owner(call)
        if reply is None:
            return await self._after_the_answers(call)
        reply.notes += [_note(it) for it in self._writes_of(call) if it.state != "sent" or it.result_lost]
        return reply

    async def settle(self) -> None:
        """Before a run ends, its page may send what a click has queued."""
        id = f"end{len(self._run.transcript.calls)}"
        if self._may_write_later or self._run.transcript.has_asked_about(id):
            await self.send(GuardedCall(id, Settle(), await EffectivePolicy.now(self._context.db, self._run)))

    async def _permit(self, rules: EffectivePolicy) -> WritePermit:
        if rules.mode != Mode.ACT or rules.policy.actions is not None:
            return WritePermit()
        blocked = await self._context.db.read(claims.blocked_requests, self._run.digital_human.id)
        return WritePermit(background=True, never=[write.requests[0].fingerprint for write in blocked])

    async def _judge(self, call: GuardedCall, reply: BrowserReply) -> dict[str, Verdict]:
        """An action's own requests are judged by whoever sent the call."""
        await self._record(call, reply)
        verdicts = await call.judge(reply) if call.judge else {}
        for entry in reply.waiting:
            if entry.page == "current":
                terms = Terms(self._mode_for(call), only_actions=call.rules.policy.actions is not None)
                write = self._known(entry) or await consent.claim(self._run, self._new_write(entry, call), terms)
                verdicts[entry.id] = _verdict_on(write)
        return verdicts

    def _mode_for(self, call: GuardedCall) -> Mode:
        """A step that is taken again may send only what the owner saw, until it has sent that."""
        is_waiting = any(it.allowed and it.call_id == call.repeats for it in self._run.transcript.writes.values())
        return Mode.ASK if is_waiting and call.rules.mode == Mode.ACT else call.rules.mode

    def _new_write(self, entry: JournalEntry, call: GuardedCall) -> Write:
        run = self._run
        write = outcomes.new_write(entry, run.id, call.id, self._context.clock.now())
        if call.script and entry.cause == "script" and entry.call_id == call.id:
            params = getattr(call.command, "params", {})
            write = Write(**dict(write) | {"script": call.script, "params": params, "page": run.transcript.last_url})
        # If it is the one that the owner has said yes to, it takes that one's place.
        asked = next(
            (it for it in run.transcript.writes.values() if it.allowed and _is_what_was_seen(it, entry, call)), None
        )
        return Write(**dict(asked) | {"call_id": call.id, "requests": [entry]}) if asked else write

    def _known(self, entry: JournalEntry) -> Write | None:
        transcript = self._run.transcript
        return transcript.writes[transcript.journaled[entry.id]] if entry.id in transcript.journaled else None

    async def _record(self, call: GuardedCall, reply: BrowserReply) -> None:
        is_cut_off = reply.interrupted or any(it.outcome_unknown and not it.background for it in reply.journal)
        changed = []
        for entry in (it for it in reply.journal if not it.by_action):
            known = self._known(entry)
            if known is None or known.reason == Reason.CLAIMED:
                changed.append(outcomes.after(known or self._new_write(entry, call), [entry]))
        # The browser journals a write before it sends it. So one that a crash has left out of the journal never left.
        there = {entry.id for entry in (*reply.journal, *reply.waiting, *reply.under_way)}
        own = {write.id: write for write in (*self._writes_of(call), *changed)}.values()
        changed += [
            because(it, *_NEVER_LEFT) for it in own if it.reason == Reason.CLAIMED and it.requests[0].id not in there
        ]
        if is_cut_off and not reply.waiting:  # With its result lost, a decider would take the step again.
            sent = (it for it in own if it.state == "sent" and not (it.is_background or it.result_lost))
            changed += map(transitions.with_result_lost, sent)
        await self._save(changed)

    async def _ask_the_owner(self, call: GuardedCall) -> None:
        run = self._run
        if unknown := [write for write in self._writes_of(call) if write.state == "unknown"]:
            await consent.ask_whether_arrived(run, unknown)
        if held := [write for write in self._writes_of(call) if write.reason in QUESTIONS and not write.allowed]:
            earlier = (it for it in run.transcript.writes.values() if it.allowed and it.call_id == call.repeats)
            await self._save([because(write, Reason.CHANGED) for write in earlier])
            listed = "\n".join(f"- {describe(write, limit=2_200)} {write.detail}".strip() for write in held)
            answer = consent.ask_to_allow(run, f"{call.id}/allow", joined(Say.MAY_IT_SEND(), listed, by="\n\n"), held)
            await self._save([consent.after_the_answer(write, answer) for write in held])

    async def _after_the_answers(self, call: GuardedCall) -> BrowserReply:
        writes, transcript = self._writes_of(call), self._run.transcript
        answers = {answer.choice for key, answer in transcript.answers.items() if key.startswith(f"{call.id}/")}
        if answers & {YES, ALWAYS} and not any(it.blocks for it in writes):
            reply = await self.send(call.step("again", repeats=call.id))
            reply.notes += [_note(it) for it in self._writes_of(call) if it.allowed]
            return reply
        can_redo = DID_NOT_ARRIVE in answers and not any(it.blocks or it.state == "sent" for it in writes)
        if can_redo and isinstance(call.command, RunScript | Evaluate) and transcript.decider == "routine":
            return await self.send(call.step("again"))  # A routine cannot be told to redo a step.
        said = " ".join([*map(_note, writes), "The page was opened anew."])
        has_worked = ARRIVED in answers and all(write.state in ("sent", "refused") for write in writes)
        reply = BrowserReply(ok=has_worked, value={"success": True, "note": said} if has_worked else said)
        if transcript.decider == "model" and not isinstance(call.command, Settle):
            page = await self.send(GuardedCall(f"{call.id}.page", Snapshot(), call.rules))
            reply.view = page.view and page.view.model_copy(update={"text": str(page.value)})
        return reply

    async def _save(self, writes: list[Write]) -> None:
        if events := list[Event](Wrote(write=write) for write in writes):
            await self._run.record(events)

    def _writes_of(self, call: GuardedCall) -> list[Write]:
        writes = self._run.transcript.writes.values()
        return [write for write in writes if write.call_id == call.id and not (write.action or write.is_background)]


_NEVER_LEFT = Reason.NOT_SENT, "A crash came before it left."


def _is_what_was_seen(asked: Write, entry: JournalEntry, call: GuardedCall) -> bool:
    """A page may make up an id for each request. Unless an id that it shows names the item, that takes a second yes."""
    seen = asked.requests[0]
    is_loosely_same = asked.call_id == call.repeats and seen.loose_fingerprint == entry.loose_fingerprint
    is_same_item = bool(seen.shown_ids) or call.id.count(".again") > 1
    return seen.fingerprint == entry.fingerprint or (is_loosely_same and is_same_item)


def _verdict_on(write: Write) -> Verdict:
    if write.reason == Reason.CLAIMED:
        return Verdict(fate="send")
    return Verdict(fate="ask" if write.reason in QUESTIONS else "held" if write.state == "held" else "refused")


def _note(write: Write) -> str:
    request = f"{write.method} {(write.url or '')[:300]}"
    if write.allowed:
        return f"The owner has allowed {request} once, but it was not sent. Take the step again."
    if write.state == "held":
        return f"{request} did not leave. {REHEARSED if write.reason == Reason.REHEARSAL else 'It was held.'}"
    warning = " Do not send it again." if write.blocks or write.result_lost else ""
    return f"{request}: {write.state}. {write.detail}{warning}"
