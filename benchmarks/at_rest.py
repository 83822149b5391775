"""The processor's share while a thousand runs wait for answers."""

import time

from benchmarks.rig import Figure, deskhand, metric, processor_seconds
from tests.support.packages import ASKS, package
from tests.support.processes import descendants
from tests.support.waiting import eventually


def measure(folder, scale):
    count, seconds = round(1_000 * scale), max(40 * scale, 20)
    with deskhand(folder) as owner:
        for number in range(count):
            owner.install(package(ASKS), name=f"Asker {number}").start()
        eventually(lambda: metric(owner, "questions_open") == count, 600)
        time.sleep(12)  # Their workflows are deleted by then.
        pids = [owner.pid, *descendants(owner.pid)]
        before = processor_seconds(pids)
        time.sleep(seconds)
        share = (processor_seconds(pids) - before) / seconds
    yield Figure(f"At rest, with {count:,} runs that wait", f"{share:.1%} of a core", "under 3%", share < 0.03)
