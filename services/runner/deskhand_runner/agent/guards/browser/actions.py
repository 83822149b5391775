"""Actions that are scripts: each item once, within the cap, and read back afterwards.

Each stage is recorded before the next begins, so a call that is made again, after a crash or a
question, finds how far it had come.
"""

from functools import partial
from itertools import count

from deskhand_contracts.browser import BrowserReply, Verdict
from deskhand_contracts.commands import Picture, RunScript
from deskhand_contracts.events import Returned, Wrote
from deskhand_contracts.writes import JournalEntry, Mode, Reason, Write
from deskhand_dhp.policy import Action
from deskhand_dhp.rules import packaged_path
from deskhand_runner.agent.guards.browser.call import Browser, GuardedCall, says_it_failed, terms_of
from deskhand_runner.agent.guards.browser.verifier import Verifier
from deskhand_runner.agent.guards.consent import (
    REHEARSED,
    arrival_question_key,
    ask_whether_arrived,
    claim_after_asking,
    may_it_do,
)
from deskhand_runner.ledger import claims, outcomes
from deskhand_runner.ledger.headlines import label_of_a_call, title_among
from deskhand_runner.ledger.items import NoKey, item_of, key_values
from deskhand_runner.ledger.transitions import because, identity_of
from deskhand_runner.platform.context import Context
from deskhand_runner.runs.context import Halt, RunContext
from deskhand_sentences.catalogue import Say
from deskhand_service.ids import new_id


class Actions:
    def __init__(self, context: Context, run: RunContext, inner: Browser, verifier: Verifier) -> None:
        self._context = context
        self._run = run
        self._inner = inner
        self._verifier = verifier

    async def send(self, call: GuardedCall) -> BrowserReply:
        if not (call.action and isinstance(call.command, RunScript)):
            return await self._inner.send(call)
        for attempt in count():
            action = ActionCall(
                self._context, self._run, call.step(f"a{attempt}", page="action"), call.action, call.command
            )
            write, reply = await action.carry_out(self._inner, self._verifier)
            if write.reason != Reason.OWNER_SAYS_NOT_ARRIVED:
                break
        return _for_the_decider(write, reply)


class ActionCall:
    def __init__(
        self, context: Context, run: RunContext, call: GuardedCall, action: Action, command: RunScript
    ) -> None:
        self._context = context
        self._run = run
        self._call = call
        self._action = action
        self._params = command.params

    async def carry_out(self, browser: Browser, verifier: Verifier) -> tuple[Write, BrowserReply]:
        transcript = self._run.transcript
        write = next((w for w in transcript.writes.values() if w.by_script and w.call_id == self._call.id), None)
        write = write or await self._claim(browser)
        earlier = transcript.action_results.get(write.id)
        reply = BrowserReply(ok=earlier.ok, value=earlier.value) if earlier else BrowserReply()
        if write.state in ("unknown", "held") and not write.requests:
            write, reply = await self._send(write, browser)
        was_asked = arrival_question_key(write) in transcript.answers
        verify = outcomes.verify_for(self._action, self._params)
        if verify and outcomes.is_worth_reading_back(write) and not was_asked:
            reading = await verifier.read_back(verify, self._keys(), self._call)
            write = await self._save(outcomes.after_reading(write, verify, reading))
        if write.state == "unknown":
            [write] = await ask_whether_arrived(self._run, [write])
        return write, reply

    async def _claim(self, browser: Browser) -> Write:
        """Recorded as unknown before anything can leave, so that a crash never frees the item."""
        run, action = self._run, self._action
        new = partial(
            Write,
            id=new_id("w"),
            run_id=run.id,
            call_id=self._call.id,
            at=self._context.clock.now(),
            state="held",
            params=self._params,
            label=label_of_a_call(action, self._params),
            **identity_of(action),
        )
        try:
            write = new(item=item_of(self._keys()), title=self._title())
        except NoKey as fault:
            return await self._save(because(new(), Reason.NO_KEY, fault))
        key, rules = f"{self._call.call_id}/act", self._call.rules
        try:
            return await claim_after_asking(run, write, terms_of(run, action, rules.mode), key, may_it_do([write]))
        except Halt:
            await browser.send(GuardedCall(self._call.id, Picture(), rules))
            raise

    def _title(self) -> str | None:
        """From what the package's own scripts have returned, since a model can make its code return anything."""
        transcript, files = self._run.transcript, self._run.package.files
        done = zip(transcript.calls, transcript.results, strict=False)
        results = [it.value for call, it in done if packaged_path(str(call.args.get("file"))) in files]
        return title_among(reversed(results), keys[-1]) if (keys := self._keys()) else None

    def _keys(self) -> list[str]:
        return key_values(self._action, self._params, self._run.transcript.last_url)

    async def _send(self, claim: Write, browser: Browser) -> tuple[Write, BrowserReply]:
        may_send = claim.state == "unknown" and self._call.rules.mode != Mode.REHEARSE
        reply = await browser.send(self._call.step("run", judge=partial(self._judge, claim) if may_send else None))
        requests = [entry for entry in reply.journal if entry.by_action]
        if not requests and says_it_failed(reply):
            write = because(claim, Reason.NOT_SENT, Say.SCRIPT_FAILED_FIRST())
        else:
            write = outcomes.after(claim, requests)
        if reply.interrupted and write.state == "sent" and len(requests) < self._action.writes:
            write = because(write, Reason.CUT_OFF, Say.CRASHED_BETWEEN())
        result = Returned(call_id=self._call.call_id, ok=reply.ok, value=reply.value)
        await self._run.record([Wrote(write=write, result=result)])
        return write, reply

    async def _judge(self, claim: Write, reply: BrowserReply) -> dict[str, Verdict]:
        sent = [entry for entry in (*reply.journal, *reply.under_way) if entry.by_action]
        verdicts = {}
        for entry in (it for it in reply.waiting if it.by_action):
            refusal = await self._refusal_of(claim, entry, len(sent), reply.journal)
            verdicts[entry.id] = Verdict(fate="refused" if refusal else "send", reason=refusal)
            sent += [] if refusal else [entry]
        return verdicts

    async def _refusal_of(self, claim: Write, entry: JournalEntry, sent: int, ended: list[JournalEntry]) -> str | None:
        if sent >= self._action.writes:
            return f"one call of this action may send {self._action.writes} request(s)"
        is_a_retry = any(it.outcome_unknown and it.endpoint == entry.endpoint for it in ended)
        database, id = self._context.db, self._run.digital_human.id
        if is_a_retry or await database.read(claims.was_sent_for_an_item, id, claim, entry, self._action.pause):
            return Say.MAY_HAVE_ARRIVED()
        return None

    async def _save(self, write: Write) -> Write:
        await self._run.record([Wrote(write=write)])
        return write


def _for_the_decider(write: Write, reply: BrowserReply) -> BrowserReply:
    """The script's own result, unless it disagrees with what the runtime knows."""
    has_worked = write.state in ("sent", "verified")
    verdict = f"The write is {write.state}. {REHEARSED if write.state == 'held' else write.detail}"
    if write.state == "refused" and write.reason != Reason.NOTHING_SENT:
        reply.ok, reply.value = False, write.detail
    elif has_worked and says_it_failed(reply) and (write.state == "verified" or write.requests[-1].outcome_unknown):
        reply.ok, reply.value = True, {"success": True, "note": verdict}
    elif not has_worked and not says_it_failed(reply) and write.state != "held":
        reply.ok, reply.value = False, verdict
    elif write.state != "verified":
        reply.notes.append(verdict)
    return reply
