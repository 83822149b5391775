"""Proves the writes of actions that are requests, and learns how to where the action does not say."""

from collections import defaultdict
from dataclasses import replace
from functools import partial

from deskhand_contracts.browser import BrowserReply
from deskhand_contracts.commands import Settle
from deskhand_contracts.requests import tokens_in
from deskhand_contracts.writes import Reason, Write
from deskhand_dhp.policy import Action, Verify
from deskhand_runner.agent.guards.browser.call import Browser, EffectivePolicy, GuardedCall
from deskhand_runner.agent.guards.browser.network import Network
from deskhand_runner.agent.guards.browser.proof_learner import ProofLearner
from deskhand_runner.agent.guards.browser.verifier import Verifier, address_of, command_for, reading_in
from deskhand_runner.ledger import outcomes, transitions
from deskhand_runner.platform.context import Context
from deskhand_runner.runs.context import RunContext
from deskhand_sentences.catalogue import Say


class ReadBack:
    def __init__(self, context: Context, run: RunContext, inner: Browser, verifier: Verifier, network: Network) -> None:
        self._context = context
        self._run = run
        self._inner = inner
        self._verifier = verifier
        self._network = network
        self._learner = ProofLearner(context, run, network)

    async def send(self, call: GuardedCall) -> BrowserReply:
        reply = await self._inner.send(replace(call, before_sending=partial(self._look_first, call.rules)))
        if call.page != "clean" and call.rules.request_actions:
            await self._prove(call, is_the_end=False)
        return reply

    async def finish(self) -> None:
        """At a run's end, no more of an action's requests will come."""
        if any(write.by_request and write.reason == Reason.ANSWERED for write in self._run.transcript.writes.values()):
            rules = await EffectivePolicy.now(self._context.db, self._run)
            await self._prove(GuardedCall(f"proof{len(self._run.transcript.calls)}", Settle(), rules), is_the_end=True)

    async def _look_first(self, rules: EffectivePolicy, writes: list[Write]) -> None:
        """A check may pass whatever the write does: a list never had the item, or shows it from an earlier write."""
        if not ((action := rules.action_named(writes[0].name)) and writes[0].named_item):
            return
        if not action.verify:
            await self._learner.look_before(writes[0], rules)
        elif (verify := action.verify[0]).url and (verify.expect == "absent" or action.again_after):
            for write in (it for it in writes if not _was_clicked_in(verify, it) and not self._other_parts(it)):
                item = write.item or ""
                reply = await self._network.look(command_for(verify, item), address_of(verify.url, item), rules)
                if reading_in(reply, verify, [item]) == "confirms":
                    await self._run.save_writes([transitions.unprovable(write)])

    async def _prove(self, call: GuardedCall, *, is_the_end: bool) -> None:
        by_item: dict[tuple[str | None, str], list[Write]] = defaultdict(list)
        for write in self._run.transcript.writes.values():
            is_in_doubt = write.reason in (Reason.NO_ANSWER, Reason.UNCLEAR_ANSWER) and write.call_id == call.id
            if write.by_request and not write.unprovable and (write.reason == Reason.ANSWERED or is_in_doubt):
                by_item[write.name, write.item or ""].append(write)
        for (name, item), writes in by_item.items():
            if (action := call.rules.action_named(name)) is None:
                continue
            if any(it.own_requests[-1].asks_to_confirm for it in writes) and not (is_the_end and action.verify):
                # The item stays claimed, since a page that only looks like a question may have come after the act.
                unconfirmed = (transitions.because(it, Reason.REJECTED, Say.NEVER_CONFIRMED()) for it in writes)
                await self._run.save_writes(unconfirmed if is_the_end else [])
            elif writes[0].named_item and (is_the_end or self._is_whole(action, writes[0])):
                await self._prove_one(action, item, writes, call.step(writes[0].id.lower()))

    async def _prove_one(self, action: Action, item: str, writes: list[Write], call: GuardedCall) -> None:
        verify = action.verify[0] if action.verify else await self._learner.look_after(writes[0], call.rules)
        is_in_force = action.verify or action.learn_verify
        if verify and is_in_force and not any(write.unprovable for write in self._other_parts(writes[0])):
            reading = await self._verifier.read_back(verify, [item], call)
            # A follow-up may have joined them meanwhile.
            latest = (self._run.transcript.writes[write.id] for write in writes)
            await self._run.save_writes([outcomes.after_reading(it, verify, reading) for it in latest])

    def _is_whole(self, action: Action, write: Write) -> bool:
        sent = {it.requests[0].part for it in (write, *self._other_parts(write))}
        return all(part in sent for part, request in enumerate(action.request) if request.names_an_item)

    def _other_parts(self, write: Write) -> list[Write]:
        writes = (it for it in self._run.transcript.writes.values() if transitions.may_have_acted(it))
        same = (it for it in writes if it.by_request and (it.name, it.item) == (write.name, write.item))
        return [it for it in same if it.requests[0].part != write.requests[0].part]


def _was_clicked_in(verify: Verify, write: Write) -> bool:
    request, item = write.requests[0], write.item or ""
    if request.step is None or request.may_be_forged or not verify.reads_a_page or verify.expect != "absent":
        return False
    return request.step.page == address_of(verify.url, item) and tokens_in(item) <= {*request.step.shown}
