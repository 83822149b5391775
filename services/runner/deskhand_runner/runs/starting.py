"""Starts runs: one at a time for each Digital Human."""

from datetime import date, datetime

from sqlmodel import Session, col, select

from deskhand_contracts.events import Actor, Ended, Triggered
from deskhand_contracts.runs import UNFINISHED, RunRequest, Status, Trigger, Usage
from deskhand_contracts.scheduler import Firing
from deskhand_runner import receipts
from deskhand_runner.digital_humans import effective
from deskhand_runner.rows import get
from deskhand_runner.runs.record import Recorder
from deskhand_runner.spending.store import exceeded, spent_on
from deskhand_runner.tables import DigitalHumanRow, RunRow
from deskhand_service.encryption import Vault
from deskhand_service.errors import Conflict
from deskhand_service.ids import new_id


def unfinished_run(session: Session, digital_human_id: str) -> RunRow | None:
    runs = select(RunRow).where(RunRow.digital_human_id == digital_human_id, col(RunRow.status).in_(UNFINISHED))
    return session.exec(runs).first()


def start_now(session: Session, vault: Vault, now: datetime, id: str, request: RunRequest, key: str | None) -> str:
    """The owner may run a paused Digital Human: a pause holds back only what starts by itself."""
    row = get(session, DigitalHumanRow, id, lock=True)

    def start() -> str:
        if obstacle := _obstacle(session, vault, row, now.date()):
            raise Conflict(f"'{row.name}' cannot start: {obstacle}")
        return _queue(session, now, row, "owner", Trigger(type="manual", input=request.input)).run.id

    return receipts.once(session, f"run {id}", key, request.model_dump_json(), now, start)


def start_on_schedule(session: Session, vault: Vault, now: datetime, firing: Firing) -> None:
    row = session.get(DigitalHumanRow, firing.target, with_for_update=True)
    # The firing may have left before the scheduler heard of a pause or a new time.
    if row is None or row.paused or firing.schedule not in effective.schedules(row):
        return
    trigger = Trigger(type="schedule", schedule=str(firing.schedule), due_at=firing.due_at)

    def start() -> str:
        if obstacle := _obstacle(session, vault, row, now.date()):
            return _skip(session, now, row, trigger, obstacle)
        return _queue(session, now, row, "scheduler", trigger).run.id

    receipts.once(session, f"firing {row.id}", firing.due_at.isoformat(), "", now, start)


def _obstacle(session: Session, vault: Vault, row: DigitalHumanRow, today: date) -> str | None:
    if going := unfinished_run(session, row.id):
        doing = "waits for your answer to a question" if going.status == Status.WAITING else "is still going"
        return f"its run {going.id} {doing}."
    if missing := effective.missing(row, vault):
        return f"these required settings are missing: {', '.join(missing)}."
    if over := exceeded(row.budget.per_day, spent_on(session, row.id, today) + Usage(steps=1)):
        return f"its budget of {over} a day is used up."
    return None


def _queue(session: Session, now: datetime, row: DigitalHumanRow, actor: Actor, trigger: Trigger) -> Recorder:
    run = RunRow(
        id=new_id("run"),
        digital_human_id=row.id,
        status=Status.QUEUED,
        trigger=trigger,
        usage=Usage(),
        created_at=now,
        day=now.date(),
    )
    session.add(run)
    session.flush()
    recorder = Recorder(session, row, run, now)
    recorder.record(actor, Triggered(trigger=trigger))
    return recorder


def _skip(session: Session, now: datetime, row: DigitalHumanRow, trigger: Trigger, obstacle: str) -> str:
    """Ticks skipped for one cause share one entry, so that a long wait does not bury the real runs."""
    newest = select(RunRow).where(RunRow.digital_human_id == row.id).order_by(col(RunRow.id).desc()).limit(1)
    last = session.exec(newest).first()
    if last and last.skipped_ticks and (last.reason or "").endswith(obstacle):
        last.skipped_ticks += 1
        last.reason, last.ended_at = f"{last.skipped_ticks} scheduled runs were skipped: {obstacle}", now
        return last.id
    recorder = _queue(session, now, row, "scheduler", trigger)
    recorder.run.skipped_ticks = 1
    recorder.record("runtime", Ended(status=Status.SKIPPED, reason=f"A scheduled run was skipped: {obstacle}"))
    return recorder.run.id
