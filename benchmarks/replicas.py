"""Two replicas of each service, as docker-compose.yml runs them. One of each is killed while scheduled runs write.

    python -m benchmarks.replicas [--digital-humans 1000] [--spread 60] [--freeze]

Each Digital Human is due once, within `spread` seconds. Its run opens a page, approves one item and reads it back.
It needs PostgreSQL, nginx and docker-compose, and no Docker engine.
"""

import argparse
import json
import statistics
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from benchmarks.rig import metric, processor_seconds
from tests.support.approval_site import FakeApprovalSite
from tests.support.deployment import Deployment
from tests.support.postgres import postgres_server
from tests.support.processes import descendants
from tests.support.site import Site
from tests.support.waiting import eventually

ROUTINE = """async (run) => {
  await run.call('browser_navigate', { url: run.config.site })
  await run.call('browser_run', { file: '.claude/skills/approve/index.js', params: { id: run.memory.item } })
  return 'Approved.'
}"""
FAULTS = ("due times without one run", "runs that did not succeed", "approvals repeated", "approvals lost")


class HaltingApprovalSite(FakeApprovalSite):
    """From one approval on it commits and does not answer, until it is told to: the worst moment to die."""

    def __init__(self, site, halts_at):
        super().__init__(site)
        self.halts_at, self.goes_on = halts_at, threading.Event()

    def _approve(self, request):
        reply = super()._approve(request)
        if len(self.approved) >= self.halts_at:
            self.goes_on.wait(25)
        return reply


def campaign(deskhand, site, count, spread, *, freezes=False):
    approval_site = HaltingApprovalSite(site, halts_at=max(count // 2 - 3, 1))
    due = _install(deskhand, approval_site, count, spread)
    cpu_before = _cpu_seconds(deskhand)
    eventually(lambda: len(approval_site.approved) >= approval_site.halts_at + 3, 60 + 3 * count)
    cpu, done = _cpu_seconds(deskhand), len(approval_site.approved)
    cpu.subtract(cpu_before)

    victims = {name: max(replicas, key=_busyness) for name, replicas in deskhand.replicas.items()}
    orphans = _unfinished(victims["runner"])
    for victim in victims.values():
        (victim.freeze if freezes else victim.kill)()
    killed_at = datetime.now(UTC)
    approval_site.goes_on.set()

    give_up = time.monotonic() + 120 + 3 * count
    while metric(deskhand, "runs_ended_total") < count and time.monotonic() < give_up:
        _answer_as_the_owner(deskhand, approval_site)
        time.sleep(1)
    runs = deskhand.every("/runs")
    [survivor] = [it for it in deskhand.replicas["runner"] if it is not victims["runner"]]
    taken_up = [
        _time(it["time"]) for it in survivor.lines if it["message"] == "Run resumed" and it["run_id"] in orphans
    ]
    made = Counter((run["digital_human_id"], _time(run["trigger"]["due_at"])) for run in runs)
    lags = sorted((_time(run["created_at"]) - _time(run["trigger"]["due_at"])).total_seconds() for run in runs)
    return {
        "runs": len(runs),
        "due times without one run": sum(made[key] != 1 for key in {*made, *due.items()})
        + len({*made} - {*due.items()}),
        "runs that did not succeed": sum(run["status"] != "succeeded" for run in runs),
        "approvals repeated": len(approval_site.approved) - len({*approval_site.approved}),
        "approvals lost": len({*due} - {*approval_site.approved}),
        "runs taken over": len(taken_up),
        "seconds until the last was taken over": round(
            (max(taken_up, default=killed_at) - killed_at).total_seconds(), 1
        ),
        "runs a second before the kills": round(done / (killed_at - min(due.values())).total_seconds(), 2),
        "seconds from due to queued, median and most": [round(statistics.median(lags), 2), round(lags[-1], 2)],
        "share of the processor": {name: round(seconds / cpu.total(), 2) for name, seconds in cpu.most_common()},
        "processor seconds a run": round(cpu.total() / done, 2),
    }


def _install(deskhand, approval_site, count, spread):
    def install(number):
        it = deskhand.install(approval_site.guarded(ROUTINE), name=f"Approver {number}")
        deskhand.send("PATCH", f"{it.path}/memory", {"set": {"item": it.id}})
        return it

    began = datetime.now(UTC)
    with ThreadPoolExecutor(2) as pool:
        installed = list(pool.map(install, range(count)))
    # Scheduling them all takes less time than installing them did.
    first = (datetime.now(UTC) + (datetime.now(UTC) - began) + timedelta(seconds=5)).replace(microsecond=0)
    due = {it.id: first + timedelta(seconds=number * spread // count) for number, it in enumerate(installed)}
    for it in installed:
        it.change(mode="act", schedules=[{"cron": "{0.second} {0.minute} {0.hour} * * *".format(due[it.id])}])
    time.sleep(max((first - datetime.now(UTC)).total_seconds(), 0))
    return due


def _busyness(replica):
    return len(_unfinished(replica)), sum("/calls" in line["message"] for line in replica.lines)


def _unfinished(runner):
    latest = {line["run_id"]: line["message"] for line in runner.lines if line["message"].startswith("Run ")}
    return {id for id, message in latest.items() if message in ("Run started", "Run resumed")}


def _answer_as_the_owner(deskhand, approval_site):
    for question in deskhand.questions():
        choice = question["choices"][0 if question["digital_human_id"] in approval_site.approved else 1]
        deskhand.send("POST", f"/questions/{question['id']}/answer", {"choice": choice})


def _cpu_seconds(deskhand):
    used = Counter(
        {name: processor_seconds(it.process.pid for it in replicas) for name, replicas in deskhand.replicas.items()}
    )
    used["Chromium and its driver"] = processor_seconds(
        pid for it in deskhand.replicas["browser"] for pid in descendants(it.process.pid)
    )
    names = {path.parent.name: path for path in Path("/proc").glob("[0-9]*/comm")}
    with suppress(OSError):
        used["PostgreSQL"] = processor_seconds(
            pid for pid, path in names.items() if path.exists() and path.read_text() == "postgres\n"
        )
    return used


def _time(text):
    return datetime.fromisoformat(text)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--digital-humans", type=int, default=1000)
    parser.add_argument("--spread", type=int, default=60)
    parser.add_argument("--freeze", action="store_true", help="Freeze the replicas in place of killing them.")
    parser.add_argument("--keep", type=Path, help="Keep the logs in this new folder.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary, postgres_server() as url, closing(Site()) as site:
        (folder := options.keep or Path(temporary)).mkdir(exist_ok=True)
        with closing(Deployment(folder, f"{url}/postgres", 2, DESKHAND_TIMEZONE="UTC")) as deskhand:
            result = campaign(deskhand.up(), site, options.digital_humans, options.spread, freezes=options.freeze)
    print(json.dumps(result, indent=2))
    sys.exit(any(result[fault] for fault in FAULTS))
