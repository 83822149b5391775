"""Schedules at a rate of 100,000 an hour, and 5,000 that fall due at one moment. Their runs only report.

The first is watched for six minutes. With `--scale 10` it is watched for the whole hour.
"""

import time
from datetime import UTC, datetime, timedelta

from sqlmodel import select

from benchmarks.rig import Figure, copy, deskhand, metric, runners_tables
from deskhand_contracts.scheduler import Schedule
from deskhand_runner.db.tables import DigitalHumanRow, RunRow
from deskhand_service.ids import new_id
from tests.support.packages import REPORTS, package

ROUND_SECONDS = 360
PER_SECOND = 100_000 / 3600
AT_ONCE = 5_000


def measure(folder, scale):
    yield _steady(folder / "steady", scale)
    yield _at_once(folder / "at_once", round(AT_ONCE * min(scale, 1)))


def _steady(folder, scale):
    """10,000 Digital Humans, each due every six minutes."""
    total, each_round = round(ROUND_SECONDS * PER_SECOND * scale), round(ROUND_SECONDS * PER_SECOND)
    dues = [[n / PER_SECOND for n in range(first, total, each_round)] for first in range(min(total, each_round))]
    runs = _runs_for(folder, dues)
    lags = sorted((run.created_at - run.trigger.due_at).total_seconds() for run in runs)
    waits = sorted((run.ended_at - run.trigger.due_at).total_seconds() for run in runs if run.status == "succeeded")
    skipped = sum(run.skipped_ticks for run in runs)
    share = sum(lag <= 1 for lag in lags) / len(lags)  # Two skips in a row share one entry, and so one time.
    return Figure(
        f"{total:,} due times in {ROUND_SECONDS * scale:g} s",
        f"{share:.1%} within 1 s. The median took {lags[len(lags) // 2]:.2f} s, and the slowest {lags[-1]:.2f} s. "
        f"{skipped:,} were skipped, since the run before was still queued. "
        f"{len(waits):,} succeeded, {waits[len(waits) // 2]:.1f} s after the due time in the median, "
        f"and {waits[-1]:.1f} s at most",
        "99% handed to the runner within 1 s, and all succeed",
        share >= 0.99 and len(waits) == total,
    )


def _at_once(folder, count):
    runs = _runs_for(folder, [[0]] * count)
    done = {run.digital_human_id for run in runs if run.status == "succeeded"}
    made, ended = (max(getattr(run, it) - run.trigger.due_at for run in runs) for it in ("created_at", "ended_at"))
    return Figure(
        f"{count:,} schedules due at one moment",
        f"{len(runs):,} runs for {len(done):,} Digital Humans. "
        f"The last was created after {made.total_seconds():.0f} s, and had ended after {ended.total_seconds():.0f} s",
        "none lost",
        len(runs) == len(done) == count,
    )


def _runs_for(folder, dues):
    """`dues` has, for each Digital Human, the seconds after the start at which it is due."""
    with deskhand(folder) as owner:
        original = owner.install(package(REPORTS))
    first = datetime.now(UTC) + timedelta(seconds=12 + sum(map(len, dues)) / 1000 + len(dues) / 250)
    with runners_tables(folder) as session:  # Importing each would take longer than the measurement.
        row = session.get(DigitalHumanRow, original.id)
        for number, own in enumerate(dues):
            moments = (first + timedelta(seconds=seconds) for seconds in own)
            schedules = [Schedule(cron=f"{due.second} {due.minute} {due.hour} * * *") for due in moments]
            copy(session, row, id=new_id("dh"), name=f"Reporter {number}", schedules=schedules)
    with deskhand(folder) as owner:
        while metric(owner, "schedule_changes_waiting"):
            time.sleep(1)
        assert datetime.now(UTC) < first, "The scheduler was not told of them all in time."
        time.sleep((first - datetime.now(UTC)).total_seconds() + max(map(max, dues)) + 3)
        while metric(owner, "runs"):
            time.sleep(2)
    with runners_tables(folder) as session:
        runs = session.exec(select(RunRow)).all()
        session.expunge_all()
    return runs
