"""Learns how to prove an action's write: it reads the item's pages before and after one, and tries what differs."""

from collections.abc import Sequence
from typing import NamedTuple

from deskhand_contracts.browser import PageReading
from deskhand_contracts.commands import ReadPage
from deskhand_contracts.writes import Reason, Write
from deskhand_dhp.policy import ITEM, Verify
from deskhand_runner.agent.guards.browser.call import EffectivePolicy
from deskhand_runner.agent.guards.browser.network import Network
from deskhand_runner.agent.guards.browser.verifier import address_of, mark_of
from deskhand_runner.digital_humans.drafts import learned, proofs
from deskhand_runner.digital_humans.drafts.addresses import first_page_of, item_in, template_of
from deskhand_runner.ledger import claims
from deskhand_runner.ledger.outcomes import fault_of
from deskhand_runner.platform.context import Context
from deskhand_runner.runs.context import RunContext

MOST_OTHER_ITEMS = 3


class Before(NamedTuple):
    write: Write
    pages: dict[str, PageReading]
    """By their address, with `{item}` in it. The likeliest to show the change comes first."""


class ProofLearner:
    def __init__(self, context: Context, run: RunContext, network: Network) -> None:
        self._context = context
        self._run = run
        self._network = network
        self._before: dict[str | None, Before] = {}
        """For each action, the one write that it is learning from."""

    async def look_before(self, write: Write, rules: EffectivePolicy) -> None:
        step, item, name = write.requests[0].step, write.item or "", write.name or ""
        if earlier := self._before.get(name):
            if self._run.transcript.writes[earlier.write.id].state != "failed":
                return
            # On some systems, loading any page spoils the token of a form that is open. So it does not try again.
            del self._before[name]
            await self._context.db.write(learned.give_up_on_a_proof, self._run.digital_human.id, name)
        if step is None or not (await self._run.reload()).learned.seeks_a_proof(name):
            return
        here = template_of(step.page, item) or step.page
        first = await self._read(here, item, rules)
        linked = [] if ITEM in here else proofs.pages_of_the_item(write, first)
        if first and first.sources:  # Any item's row is sought from the list's start.
            here = first_page_of(first.first_page or here)
        found = {url: await self._read(url, item, rules) for url in linked} | {here: first}
        self._before[name] = Before(write, {url: page for url, page in found.items() if page})

    async def look_after(self, write: Write, rules: EffectivePolicy) -> Verify | None:
        before = self._before.get(write.name)
        if before is None or before.write.item != write.item or write.reason != Reason.ANSWERED:
            return None
        del self._before[write.name]
        proof = None
        for url in before.pages:
            proof = proof or await self._proof_at(url, before, rules)
        await self._context.db.write(learned.note_proof, self._run.digital_human.id, write.name or "", proof)
        await self._network.stop_looking()
        return proof

    async def _proof_at(self, url: str, before: Before, rules: EffectivePolicy) -> Verify | None:
        item = before.write.item or ""
        after = await self._read(url, item, rules, before.pages[url].sources)
        if not (checks := proofs.checks_between(url, before.pages[url], after, before.write) if after else []):
            return None
        # Read once more, since a notice such as "Saved" shows only once.
        passed = await self._passing(checks, item, rules) or []
        for other in await self._other_items(url, before, rules) if passed else []:
            passed_anyway = await self._passing(passed, other, rules)
            if passed_anyway is not None and (telling := [it for it in passed if it not in passed_anyway]):
                return telling[0]
        return None

    async def _passing(self, checks: list[Verify], item: str, rules: EffectivePolicy) -> list[Verify] | None:
        """None if the item has no such page."""
        command = ReadPage(look_for=[mark_of(it, item) for it in checks], row_of=item, sources=[*checks[0].row])
        page = await self._load(checks[0].url or "", item, command, rules)
        if page is None:
            return None
        return [it for it, is_there in zip(checks, page.found, strict=True) if is_there == (it.expect == "present")]

    async def _other_items(self, url: str, before: Before, rules: EffectivePolicy) -> list[str]:
        """Some that were not acted on: from the rows beside it, or the list that the run came from."""
        write, item = before.write, before.write.item or ""
        found = [other for page in before.pages.values() for other in page.neighbours]
        visited = [it.url for it in self._run.transcript.results if it.url and not item_in(url, it.url)]
        if not found and visited and (listing := await self._read(visited[-1], "", rules)):
            found = [other for link in listing.links if (other := item_in(url, link))]
        if ITEM in url and item.isdecimal():
            found += [str(int(item) + step) for step in (1, -1, 2)]
        others = []
        for other in dict.fromkeys(it for it in found if it != item):
            untried = write.model_copy(update={"item": other})
            if not await self._context.db.read(claims.holders_of_item, self._run.digital_human.id, untried):
                others.append(other)
            if len(others) == MOST_OTHER_ITEMS:
                break
        return others

    async def _read(
        self, url: str, item: str, rules: EffectivePolicy, sources: Sequence[str] = ()
    ) -> PageReading | None:
        row_of = None if ITEM in url or not item else item
        return await self._load(url, item, ReadPage(describe=True, row_of=row_of, sources=[*sources]), rules)

    async def _load(self, template: str, item: str, command: ReadPage, rules: EffectivePolicy) -> PageReading | None:
        reply = await self._network.look(command, url := address_of(template, item), rules)
        page = PageReading.model_validate(reply.value) if reply.ok else None
        return None if page is None or fault_of(page, url, item) else page
