"""Sends signed deliveries to four processes, kills the scheduler and the runner among them, and counts the runs.

python -m benchmarks.deliveries [--count 1000] [--kills 10]
"""

import argparse
import random
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.support.packages import package
from tests.support.processes import FourProcesses
from tests.support.triggers import ECHOES, RetryingSender, Trigger, subscribed
from tests.support.waiting import eventually


def campaign(four, count, kills):
    hook = Trigger(four.install(package(ECHOES, subscriptions=subscribed("webhook", path="orders"))))
    sender, chance = RetryingSender(hook), random.Random(1)
    with ThreadPoolExecutor(4) as threads:
        for kill in range(kills):
            sent = threads.map(sender.until_accepted, range(kill, count, kills))
            time.sleep(chance.uniform(0.1, 1.5))
            four.crash("runner" if kill % 3 == 2 else "scheduler")
            list(sent)
    eventually(lambda: not hook.get()["waiting"] and hook.target.runs()[0]["ended_at"], 3600)
    runs = four.every(f"{hook.target.path}/runs")
    times = Counter(run["trigger"]["payload"] for run in runs)
    print(f"Accepted: {count}, of which {len(sender.unanswered)} had to be sent again")
    print(f"Runs: {dict(Counter(run['status'] for run in runs))}")
    print(f"Lost: {count - len(times)}. Run twice: {sum(n > 1 for n in times.values())}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--kills", type=int, default=10)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        four = FourProcesses(Path(folder))
        try:
            campaign(four, options.count, options.kills)
        finally:
            four.stop()


if __name__ == "__main__":
    main()
