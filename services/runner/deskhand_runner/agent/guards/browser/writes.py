"""Puts each request through the ledger as the browser is about to send it, and records what came of it."""

from dataclasses import replace
from datetime import timedelta
from functools import partial

from deskhand_contracts.browser import BrowserReply, Verdict, WritePermit
from deskhand_contracts.writes import JournalEntry, Mode, Reason, Write
from deskhand_dhp.policy import Action
from deskhand_runner.agent.guards import consent
from deskhand_runner.agent.guards.browser.call import Browser, EffectivePolicy, GuardedCall, terms_of
from deskhand_runner.ledger import claims, outcomes, transitions
from deskhand_runner.ledger.headlines import title_of
from deskhand_runner.ledger.items import items_of
from deskhand_runner.ledger.rules import Terms
from deskhand_runner.ledger.transitions import QUESTIONS, because
from deskhand_runner.platform.context import Context
from deskhand_runner.runs.context import RunContext
from deskhand_sentences.catalogue import Say

_SEND = Verdict(fate="send")


class Writes:
    def __init__(self, context: Context, run: RunContext, inner: Browser) -> None:
        self._context = context
        self._run = run
        self._inner = inner

    async def send(self, call: GuardedCall) -> BrowserReply:
        judge = partial(self._judge, call)
        reply = await self._inner.send(replace(call, permit=await self._permit(call.rules), judge=judge))
        await self._record(call, reply)
        return reply

    async def _permit(self, rules: EffectivePolicy) -> WritePermit:
        if rules.mode != Mode.ACT or rules.policy.actions is not None:
            return WritePermit()
        blocked = await self._context.db.read(claims.blocked_requests, self._run.digital_human.id)
        return WritePermit(background=True, never=[write.requests[0].fingerprint for write in blocked])

    async def _judge(self, call: GuardedCall, reply: BrowserReply) -> dict[str, Verdict]:
        """A script that is an action judges its own requests. One that is also another action's must pass both."""
        await self._record(call, reply)
        verdicts = await call.judge(reply) if call.judge else {}
        for entry in reply.waiting:
            if entry.page == "current" or (entry.action and verdicts.get(entry.id) == _SEND):
                verdicts[entry.id] = await self._verdict_on(entry, call)
        return verdicts

    async def _verdict_on(self, entry: JournalEntry, call: GuardedCall) -> Verdict:
        writes = self._writes_with(entry.id) or await self._join_its_action(entry, call)
        if writes and writes[0].requests[0].id != entry.id:
            return _SEND
        writes = writes or await self._claim(entry, call)
        if writes[0].reason != Reason.CLAIMED:
            is_asked = writes[0].reason in QUESTIONS
            return Verdict(fate="ask" if is_asked else "held" if writes[0].state == "held" else "refused")
        if writes[0].by_request and call.before_sending:
            await call.before_sending(writes)
        return _SEND

    async def _join_its_action(self, entry: JournalEntry, call: GuardedCall) -> list[Write]:
        """What only completes or follows up an action's request goes with that, and is listed there."""
        earlier = entry.continues or (None if entry.action else entry.follows)
        leaders = [it for it in self._writes_with(earlier) if it.by_request and transitions.may_have_acted(it)]
        if call.rules.mode == Mode.REHEARSE or (entry.continues and any(it.state == "verified" for it in leaders)):
            return []
        join = partial(transitions.continued, call_id=call.id) if entry.continues else transitions.with_request
        await self._run.save_writes(joined := [join(write, entry) for write in leaders])
        return joined

    async def _claim(self, entry: JournalEntry, call: GuardedCall) -> list[Write]:
        rules = call.rules
        if action := rules.action_named(entry.action):
            terms = terms_of(self._run, action, self._mode_for(entry, call))
            # An upload that comes before a comment names no item, and the same file may go with the next.
            if action.names_an_item and not entry.items:
                terms = replace(terms, pause=timedelta(0))
            writes = [self._write_for(action, item, entry, call) for item in items_of(entry)]
        else:
            has_actions, learns = rules.policy.actions is not None, bool(rules.request_actions)
            terms = Terms(self._mode_for(entry, call), only_actions=has_actions, learns_actions=learns)
            writes = [self._new_write(entry, call)]
        return await consent.claim(self._run, [self._or_the_one_allowed(it, call) for it in writes], terms)

    def _mode_for(self, entry: JournalEntry, call: GuardedCall) -> Mode:
        mode, writes = call.rules.mode, self._run.transcript.writes.values()
        leaders = self._writes_with(entry.follows)
        is_of_a_yes = entry.by_action or any(it.name == entry.action and [it.item] == entry.items for it in leaders)
        if mode == Mode.REHEARSE or is_of_a_yes:
            return Mode.REHEARSE if mode == Mode.REHEARSE else Mode.ACT
        # A step that is taken again may send only what the owner saw, until it has sent that.
        return Mode.ASK if any(it.allowed and it.call_id == call.repeats for it in writes) else mode

    def _new_write(self, entry: JournalEntry, call: GuardedCall) -> Write:
        run = self._run
        write = outcomes.new_write(entry, run.id, call.id, self._context.clock.now())
        if call.script and entry.cause == "script" and entry.call_id == call.id:
            params = getattr(call.command, "params", {})
            return write.model_copy(update={"script": call.script, "params": params, "page": run.transcript.last_url})
        return write

    def _write_for(self, action: Action, item: str, entry: JournalEntry, call: GuardedCall) -> Write:
        write = outcomes.new_write(entry, self._run.id, call.id, self._context.clock.now())
        title = title_of(entry, item if entry.items else None)
        return write.model_copy(
            update=transitions.identity_of(action) | {"item": item, "label": action.name, "title": title}
        )

    def _or_the_one_allowed(self, write: Write, call: GuardedCall) -> Write:
        """If it is the one that the owner has said yes to, it takes that one's place."""
        for asked in (it for it in self._run.transcript.writes.values() if it.allowed and it.requests):
            if asked.named_item == write.named_item and _is_what_was_seen(asked, write.requests[0], call):
                return asked.model_copy(update={"call_id": call.id, "requests": write.requests, "item": write.item})
        return write

    def _writes_with(self, request_id: str | None) -> list[Write]:
        transcript = self._run.transcript
        found = (transcript.writes[id] for id in transcript.journaled.get(request_id or "", ()))
        return [write for write in found if not write.by_script]

    async def _record(self, call: GuardedCall, reply: BrowserReply) -> None:
        is_cut_off = reply.interrupted or any(it.outcome_unknown and not it.background for it in reply.journal)
        changed: dict[str, Write] = {}
        for entry in reply.journal:
            known = [changed.get(write.id, write) for write in self._writes_with(entry.id)]
            news = known or ([] if entry.by_action else [self._new_write(entry, call)])
            changed |= {it.id: now for it in news if (now := _after(it, entry, is_new=not known)) != it}
        # The browser journals a write before it sends it. So one that a crash has left out of the journal never left.
        there = {entry.id for entry in (*reply.journal, *reply.waiting, *reply.under_way)}
        own = ({write.id: write for write in writes_of(self._run, call)} | changed).values()
        lost = (it for it in own if it.reason == Reason.CLAIMED and it.own_requests[-1].id not in there)
        changed |= {it.id: because(it, Reason.NOT_SENT, Say.CRASHED_FIRST()) for it in lost}
        if is_cut_off and not reply.waiting:  # With its result lost, a decider would take the step again.
            sent = (it for it in own if it.state == "sent" and not (it.is_background or it.result_lost))
            changed |= {it.id: transitions.with_result_lost(it) for it in sent}
        await self._run.save_writes(changed.values())


def writes_of(run: RunContext, call: GuardedCall) -> list[Write]:
    writes = run.transcript.writes.values()
    return [write for write in writes if write.call_id == call.id and not (write.by_script or write.is_background)]


def _after(write: Write, entry: JournalEntry, *, is_new: bool) -> Write:
    listed = transitions.with_request(write, entry)
    if is_new or (write.reason == Reason.CLAIMED and write.own_requests[-1].id == entry.id):
        return outcomes.after(write, listed.requests)
    return listed if entry.id != write.requests[0].id else write


def _is_what_was_seen(asked: Write, entry: JournalEntry, call: GuardedCall) -> bool:
    """A page may make up an id for each request. Unless an id that it shows names the item, that takes a second yes."""
    seen = asked.requests[0]
    is_loosely_same = asked.call_id == call.repeats and seen.loose_fingerprint == entry.loose_fingerprint
    is_same_item = bool(seen.shown_ids) or call.id.count(".again") > 1
    return seen.fingerprint == entry.fingerprint or (is_loosely_same and is_same_item)
