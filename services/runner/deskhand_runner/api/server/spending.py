"""The API for totals."""

from collections import defaultdict
from datetime import datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from sqlalchemy import ColumnElement
from sqlmodel import Session, col, func, or_, select

from deskhand_contracts.budgets import Day, DaysFilter, UsageFilter, UsageTotal
from deskhand_contracts.common import Page
from deskhand_contracts.runs import Status, Usage
from deskhand_runner.db.tables import SpendingRow, TallyRow, WriteRow
from deskhand_runner.platform.context import Context
from deskhand_service.app import API
from deskhand_service.columns import key_of
from deskhand_service.routes import Routes

route = Routes(API, "Usage")

_COLUMNS = {"digital_human": "digital_human_id", "team": "team_id", "model": "model", "day": "day"}


@route("GET", "/usage")
async def total_usage(context: Context, query: UsageFilter, tied_to: str | None) -> Page[UsageTotal]:
    """Steps, tokens and money. Days are the owner's, and a routine's steps have no model."""
    rows = select(SpendingRow).where(SpendingRow.day >= (query.since or context.today() - timedelta(days=30)))
    for id in filter(None, (query.digital_human_id, tied_to)):
        rows = rows.where(_spent_by(id))
    totals: dict[tuple[tuple[str, Any], ...], Usage] = defaultdict(Usage)
    for row in await context.db.read(lambda s: s.exec(rows.order_by(col(SpendingRow.day).desc())).all()):
        totals[tuple((_COLUMNS[by], getattr(row, _COLUMNS[by]) or None) for by in query.by)] += row.usage
    return Page(items=[UsageTotal(**dict(group), usage=usage) for group, usage in totals.items()])


@route("GET", "/usage/days")
async def usage_by_day(context: Context, query: DaysFilter, tied_to: str | None) -> Page[Day]:
    """Runs and spending for each of the last days, today first."""
    dates = [context.today() - timedelta(days=back) for back in range(query.days)]
    days = {day: Day(day=day, runs={}, usage=Usage()) for day in dates}
    whose, zone = [*filter(None, (query.digital_human_id, tied_to))], ZoneInfo(context.settings.timezone)
    tallied = select(col(TallyRow.day), TallyRow.status, func.sum(TallyRow.runs))
    tallied = tallied.where(col(TallyRow.day).between(dates[-1], dates[0])).group_by(col(TallyRow.day), TallyRow.status)
    tallied = tallied.where(*(TallyRow.subject_id == id for id in whose))
    done = select(WriteRow.done_at).where(col(WriteRow.done_at) >= datetime.combine(dates[-1], time.min, zone))

    def fill(session: Session) -> None:
        sums = (func.sum(key_of(session, SpendingRow.usage, name).as_float()) for name in Usage.model_fields)
        spent = select(col(SpendingRow.day)).add_columns(*sums).group_by(col(SpendingRow.day))
        spent = spent.where(col(SpendingRow.day).between(dates[-1], dates[0]), *map(_spent_by, whose))
        for day, *totals in session.connection().execute(spent):
            days[day].usage = Usage(**{name: it or 0 for name, it in zip(Usage.model_fields, totals, strict=True)})
        for at in session.exec(done.where(*(WriteRow.digital_human_id == id for id in whose))) if whose else []:
            if at and (day := at.astimezone(zone).date()) in days:
                days[day].items_done += 1
        for day, status, count in session.exec(tallied):
            days[day].runs[Status(status)] = count

    await context.db.read(fill)
    return Page(items=list(days.values()))


def _spent_by(id: str) -> ColumnElement[bool]:
    return or_(SpendingRow.digital_human_id == id, SpendingRow.team_id == id)
