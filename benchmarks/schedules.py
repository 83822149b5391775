"""Ten thousand Digital Humans, each due once within five minutes. Their runs are made, and only report."""

import time
from datetime import UTC, datetime, timedelta

from sqlmodel import select

from benchmarks.rig import Figure, copy, deskhand, metric, runners_tables
from deskhand_contracts.scheduler import Schedule
from deskhand_runner.db.tables import DigitalHumanRow, RunRow
from deskhand_service.ids import new_id
from tests.support.packages import REPORTS, package


def measure(folder, scale):
    count, spread = round(10_000 * scale), 300 * scale
    with deskhand(folder) as owner:
        original = owner.install(package(REPORTS))
    first = datetime.now(UTC) + timedelta(seconds=12 + count / 150)
    with runners_tables(folder) as session:  # Importing each would take longer than the measurement.
        row = session.get(DigitalHumanRow, original.id)
        for number in range(count):
            due = first + timedelta(seconds=number * spread / count)
            schedule = Schedule(cron=f"{due.second} {due.minute} {due.hour} * * *")
            copy(session, row, id=new_id("dh"), name=f"Reporter {number}", schedules=[schedule])
    with deskhand(folder) as owner:
        while metric(owner, "schedule_changes_waiting"):
            time.sleep(1)
        assert datetime.now(UTC) < first, "The scheduler was not told of them all in time."
        time.sleep((first - datetime.now(UTC)).total_seconds() + spread + 3)
    with runners_tables(folder) as session:
        runs = session.exec(select(RunRow)).all()
        lags = sorted((run.created_at - run.trigger.due_at).total_seconds() for run in runs)
        ended = sum(run.ended_at is not None for run in runs)
    share = sum(lag <= 1 for lag in lags) / count
    yield Figure(
        f"{count:,} schedules in {spread:g} s",
        f"{share:.1%} within 1 s. The median took {lags[len(lags) // 2]:.2f} s, and the slowest {lags[-1]:.2f} s. "
        f"{ended:,} of their runs had ended by then",
        "99% handed to the runner within 1 s",
        share >= 0.99 and len(runs) == count,
    )
