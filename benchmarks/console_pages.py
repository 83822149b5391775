"""Times the console's pages with 10,000 runs stored, against the same pages with 100.

    python -m benchmarks.console_pages [--rounds 40]

The sample runs once for real. That run is then copied, with its steps, writes and audit entries, at 48 a day.
Both servers are up at once, and are asked in turn.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing, contextmanager
from datetime import timedelta
from pathlib import Path

import sqlmodel
from sqlmodel import select

from deskhand_runner.tables import AuditRow, EventRow, RunRow, TallyRow, WriteRow
from deskhand_service.ids import new_id
from tests.support.office import RunningOffice
from tests.support.processes import answers, free_port
from tests.support.server import TOKEN, Owner
from tests.support.visitor import Session
from tests.support.waiting import eventually

FEW, MANY = 100, 10_000


@contextmanager
def up(data):
    url = f"http://127.0.0.1:{(port := free_port())}"
    command = [sys.executable, "-m", "deskhand_cli", "up", "--data", data, "--port", str(port)]
    environment = os.environ | {"DESKHAND_TOKEN": TOKEN, "DESKHAND_LOG_LEVEL": "error"}
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as process:
        try:
            eventually(lambda: answers(f"{url}/healthz"))
            yield Owner(url, data)
        finally:
            process.terminate()


def fill(data, count):
    """Returns the pages to time."""
    with closing(RunningOffice()) as office, up(data) as owner:
        sample = office.hire(owner, auto_approve=True)
        sample.change(paused=True)
        real = sample.run()
    with sqlmodel.Session(sqlmodel.create_engine(f"sqlite:///{data}/runner.db")) as session:
        copy_run(session, session.get(RunRow, real["id"]), count - 1)
        session.commit()
    tabs = {tab: f"{sample.path}/{tab}" for tab in ("settings", "ledger", "memory")}
    return {"home": "/", "activity": sample.path, "run": f"/runs/{real['id']}", **tabs, "audit": "/audit"}


def copy_run(session, run, times):
    events, writes = (session.exec(select(table)).all() for table in (EventRow, WriteRow))
    entry = session.exec(select(AuditRow).where(AuditRow.action == "start_run")).one()

    def copy(row, **changes):
        session.add(type(row)(**{name: getattr(row, name) for name in type(row).model_fields} | changes))

    for number in range(times):
        id, day = new_id("run"), run.day - timedelta(days=number // 48)
        copy(run, id=id, day=day)
        session.flush()
        for event in events:
            copy(event, id=None, run_id=id)
        for row in writes:
            write = row.write.but(id=new_id("w"), run_id=id)
            copy(row, id=write.id, run_id=id, write=write, claim=write.id)
        copy(entry, id=new_id("aud"))
        session.merge(TallyRow(day=day, subject_id=run.digital_human_id, status=run.status, runs=number % 48 + 1))


def milliseconds(session, path):
    start = time.perf_counter()
    session.get(path).raise_for_status()
    return (time.perf_counter() - start) * 1000


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rounds", type=int, default=40)
    rounds = parser.parse_args().rounds
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        pages = {count: fill(Path(folder, str(count)), count) for count in (FEW, MANY)}
        owners = {count: stack.enter_context(up(Path(folder, str(count)))) for count in pages}
        sessions = {count: stack.enter_context(Session(owner, TOKEN)) for count, owner in owners.items()}
        print(f"| Page | {FEW} runs | {MANY:,} runs | Ratio |\n|---|---|---|---|")
        for name in pages[FEW]:
            times = [[milliseconds(sessions[count], pages[count][name]) for count in pages] for _ in range(rounds)]
            few, many = map(statistics.median, zip(*times, strict=True))
            print(f"| {name} | {few:.0f} ms | {many:.0f} ms | {many / few:.2f} |")


if __name__ == "__main__":
    main()
