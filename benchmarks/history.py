"""A data folder with many runs. The sample runs once for real, and is copied with its steps and writes, at 48 a day."""

from contextlib import closing
from datetime import timedelta

from sqlmodel import insert, select

from benchmarks.rig import deskhand, runners_tables
from deskhand_runner.db.tables import AuditRow, EventRow, RunRow, TallyRow, WriteRow
from deskhand_service.ids import new_id
from tests.support.office import RunningOffice


def fill(data, count):
    """Returns the console's pages that show them."""
    with closing(RunningOffice()) as office, deskhand(data) as owner:
        sample = office.install_sample(owner, auto_approve=True)
        sample.change(paused=True)
        real = sample.run()
    with runners_tables(data) as session:
        _copy(session, session.get(RunRow, real["id"]), count - 1)
    tabs = [f"{sample.path}/{tab}" for tab in ("settings", "ledger", "memory")]
    return ["/", sample.path, f"/runs/{real['id']}", *tabs, "/audit"]


def _copy(session, run, times):
    events, writes = (session.exec(select(table)).all() for table in (EventRow, WriteRow))
    entry = session.exec(select(AuditRow).where(AuditRow.action == "start_run")).one()
    days = {new_id("run"): run.day - timedelta(days=number // 48) for number in range(times)}

    def add(table, copies):
        session.exec(insert(table), params=[vars(row) | changes for row, changes in copies])

    add(RunRow, ((run, {"id": id, "day": day}) for id, day in days.items()))
    add(EventRow, ((event, {"id": None, "run_id": id}) for id in days for event in events))
    anew = ((row, row.write.model_copy(update={"id": new_id("w"), "run_id": id})) for id in days for row in writes)
    add(WriteRow, ((row, {"id": it.id, "run_id": it.run_id, "write": it}) for row, it in anew))
    add(AuditRow, ((entry, {"id": new_id("aud")}) for _ in days))
    for day in {*days.values()}:
        session.merge(TallyRow(day=day, subject_id=run.digital_human_id, status=run.status, runs=48))
