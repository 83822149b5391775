"""Kills Deskhand's services and Chromium at random while it approves, then checks the site's own log.

    python -m benchmarks.crash_campaign [--kills 200] [--approvals 1000] [--seed 1]

Three Digital Humans work at once, on schedule. Two declare their action, and their site goes on
listing an item for a while after it is approved. The third declares nothing. Each site also loses
some requests and replies, and would take a second approval without complaint.
"""

import argparse
import json
import random
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, closing
from pathlib import Path

from tests.support.approval_site import FakeApprovalSite
from tests.support.processes import SERVICES, FourProcesses
from tests.support.site import Site

VICTIMS = (*SERVICES, "chromium")
FAULTS = ("lost before", "lost after", 502)
FAULT_RATE = 0.03
STALE_SECONDS = 5
ROUTINE = """async (run) => {
  const script = (skill, params) => run.call('browser_run', { file: `.claude/skills/${skill}/index.js`, params })
  await run.call('browser_navigate', { url: run.config.site })
  for (const id of await script('pending')) {
    if (%s) await run.call('browser_navigate', { url: run.config.site })  // For a new CSRF token.
    await script('approve', { id }).catch(() => {})
  }
}"""


class BusyApprovalSite(FakeApprovalSite):
    def __init__(self, site, name, chance, *, declared):
        super().__init__(site)
        self.name, self.declared, self.items = name, declared, []
        self._chance, self._approved_at = chance, {}
        site.pages["/pending"] = lambda _: self.pending(STALE_SECONDS if declared else 0)

    def pending(self, stale_for=0):
        now = time.monotonic()
        for id in self.approved[len(self._approved_at) :]:
            self._approved_at.setdefault(id, now)
        return [id for id in self.items if id not in self._approved_at or now - self._approved_at[id] < stale_for]

    def top_up(self):
        self.items += [f"{self.name}-{len(self.items) + n}" for n in range(12 - len(self.pending()))]

    def _approve(self, request):
        if self._chance.random() < FAULT_RATE:
            self.faults.append(self._chance.choice(FAULTS))
        reply = super()._approve(request)
        time.sleep(self._chance.uniform(0, 0.2))  # Committed and not yet answered: the worst moment to die.
        return reply


def campaign(folder, kills, approvals, seed):
    chance, tally = random.Random(seed), Counter()
    with ExitStack() as stack:
        approval_sites = [
            BusyApprovalSite(
                stack.enter_context(closing(Site())), name, random.Random(f"{seed}{name}"), declared=name != "c"
            )
            for name in "abcd"
        ]
        deskhand = FourProcesses(folder)
        stack.callback(deskhand.stop)
        installed = {approval_site: _install(deskhand, approval_site) for approval_site in approval_sites}

        def carry_on(seconds):
            time.sleep(seconds)
            _answer_as_the_owner(deskhand, installed, tally)

        order = [VICTIMS[n % len(VICTIMS)] for n in range(kills)]
        chance.shuffle(order)
        while order or sum(len(approval_site.items) for approval_site in approval_sites) < approvals:
            for approval_site in approval_sites:
                approval_site.top_up()
            carry_on(chance.uniform(0.3, 2.5))
            if order and deskhand.crash(order[-1]):
                tally[f"kills of {order.pop()}"] += 1

        give_up = time.monotonic() + 150
        while any(approval_site.pending() for approval_site in approval_sites) and time.monotonic() < give_up:
            carry_on(0.5)
        for digital_human in installed.values():
            digital_human.change(schedules=[])
        while (
            any(it.get()["state"] in ("running", "waiting") for it in installed.values()) and time.monotonic() < give_up
        ):
            carry_on(0.5)
        for approval_site, digital_human in installed.items():
            tally.update(_audit(approval_site, digital_human))
    return dict(sorted(tally.items()))


def _install(deskhand, approval_site):
    """The actions of a and b are scripts, c has none, and that of d is a request."""
    routine = ROUTINE % json.dumps(approval_site.name in "cd")
    guarded = {"c": approval_site.package, "d": approval_site.guarded_by_request}
    digital_human = deskhand.install(guarded.get(approval_site.name, approval_site.guarded)(routine))
    digital_human.change(mode="act", schedules=[{"cron": "* * * * * *"}])
    return digital_human


def _answer_as_the_owner(deskhand, installed, tally):
    """An owner who looks in the system, as the question says to."""
    for question in deskhand.questions():
        approval_site = next(
            approval_site for approval_site, it in installed.items() if it.id == question["digital_human_id"]
        )
        item = question["text"].partition('"id":"')[2].partition('"')[0]
        choice = question["choices"][0 if item in approval_site.approved else 1]
        deskhand.send("POST", f"/questions/{question['id']}/answer", {"choice": choice})
        tally[f"questions answered '{choice}'"] += 1


def _everything(digital_human, part):
    after = {}
    while True:
        page = digital_human.owner.get(digital_human.path + part, limit=500, **after)
        yield from page["items"]
        if not page["next"]:
            return
        after = {"after": page["next"]}


def _audit(approval_site, digital_human):
    arrived = Counter(approval_site.approved)
    writes = [write for write in _everything(digital_human, "/ledger") if write["body"]]
    states = {
        state: {json.loads(write["body"])["id"] for write in writes if write["state"] == state}
        for state in ("verified", "sent")
    }
    return {
        "approvals": len(arrived),
        "verified": len(states["verified"]),
        "repeated": sum(count > 1 for count in arrived.values()),
        "lost": len(set(approval_site.items) - set(arrived)),
        "falsely verified": len(states["verified"] - set(arrived)),
        "missing from the ledger": len(set(arrived) - states["verified"] - states["sent"]),
        **Counter(f"runs {run['status']}" for run in _everything(digital_human, "/runs") if run["status"] != "skipped"),
    }


def faults_in(result):
    return {
        name: result[name]
        for name in ("repeated", "lost", "falsely verified", "missing from the ledger")
        if result[name]
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for option, default in (("--kills", 200), ("--approvals", 1000), ("--seed", 1)):
        parser.add_argument(option, type=int, default=default)
    parser.add_argument("--keep", type=Path, help="Keep the data and the logs in this new folder.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        if options.keep:
            options.keep.mkdir()
        result = campaign(options.keep or Path(temporary), options.kills, options.approvals, options.seed)
    print(json.dumps(result, indent=2))
    sys.exit(bool(faults_in(result)))
