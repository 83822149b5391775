"""Keeps schedules, and turns their due times into ticks."""

from datetime import datetime
from heapq import merge
from itertools import groupby, islice
from zoneinfo import ZoneInfo

from sqlalchemy import bindparam
from sqlmodel import Session, col, delete, func, insert, select, update

from deskhand_contracts.scheduler import DueTimes, Schedule, Schedules
from deskhand_scheduler.due_times import calendar_warning, next_due, upcoming
from deskhand_scheduler.tables import ScheduleRow, ScheduleTickRow, TargetRow
from deskhand_sentences.catalogue import Say
from deskhand_service.database import add_unless_there
from deskhand_service.ids import new_id
from deskhand_service.working_days import CHINA

SHOWN_DUE_TIMES = 5
BATCH = 200

# Of two schedulers that saw the same due time, one changes the row and the other finds it changed.
_CLAIM = update(ScheduleRow).where(
    col(ScheduleRow.id) == bindparam("claimed"), col(ScheduleRow.due_at) == bindparam("was")
)


def set_schedules(session: Session, target: str, wanted: Schedules, zone: ZoneInfo, now: datetime) -> bool:
    """A schedule that stays the same keeps its due time. False if what is known is newer."""
    add_unless_there(session, TargetRow(id=target, revision=-1))
    known = session.get_one(TargetRow, target, with_for_update=True)
    if wanted.revision <= known.revision:
        return False
    known.revision, known.retry_at = wanted.revision, None
    new = set(wanted.schedules)
    for row in _rows(session, target):
        if row.schedule in new:
            new.remove(row.schedule)
        else:
            session.delete(row)
    for schedule in new:
        due_at = next_due(schedule, zone, now)
        session.add(ScheduleRow(id=new_id("sch"), target=target, schedule=schedule, timezone=zone.key, due_at=due_at))
    return True


def move_to_zone(session: Session, zone: ZoneInfo, now: datetime) -> None:
    """After the owner's time zone has changed, 09:00 is another moment."""
    for row in session.exec(select(ScheduleRow).where(ScheduleRow.timezone != zone.key)):
        row.timezone = zone.key
        if row.schedule.cron and row.due_at and row.due_at > now:
            row.due_at = next_due(row.schedule, zone, now)


def due_times(session: Session, target: str, zone: ZoneInfo) -> DueTimes:
    return describe([(row.schedule, row.due_at) for row in _rows(session, target)], zone)


def describe(first_due: list[tuple[Schedule, datetime | None]], zone: ZoneInfo) -> DueTimes:
    times = groupby(merge(*(upcoming(schedule, zone, due_at) for schedule, due_at in first_due)))
    shown = [due.astimezone(zone) for due, _ in islice(times, SHOWN_DUE_TIMES)]
    years = {(it.country or CHINA, due.year) for due in shown for it, _ in first_due if it.workday_calendar}
    warnings = [warning for country, year in sorted(years) if (warning := calendar_warning(country, year))]
    warnings += [Say.NEVER_DUE(schedule=schedule) for schedule, due_at in first_due if due_at is None]
    return DueTimes(timezone=zone.key, next=shown, warnings=warnings)


def fire_due(session: Session, zone: ZoneInfo, now: datetime) -> datetime | None:
    """Puts what is due in the outbox, and returns the next due time.

    The next due time is counted from now, and a tick replaces its target's undelivered one.
    So downtime, of this service or of the runner, ends in one catch-up run.
    """
    due = select(ScheduleRow).where(col(ScheduleRow.due_at) <= now).order_by(col(ScheduleRow.id))
    ticks = {}
    for row in session.exec(due.limit(BATCH).with_for_update(skip_locked=True)).all():
        change = {"claimed": row.id, "was": row.due_at, "due_at": next_due(row.schedule, zone, now, row.due_at)}
        if session.connection().execute(_CLAIM, change).rowcount:
            tick = {"id": new_id("fir"), "target": row.target, "schedule": row.schedule, "due_at": row.due_at}
            ticks[row.target] = tick
    if ticks:
        session.exec(delete(ScheduleTickRow).where(col(ScheduleTickRow.target).in_(ticks)))
        session.connection().execute(insert(ScheduleTickRow), list(ticks.values()))
    return session.exec(select(func.min(ScheduleRow.due_at))).one()


def _rows(session: Session, target: str) -> list[ScheduleRow]:
    return list(session.exec(select(ScheduleRow).where(ScheduleRow.target == target)))
