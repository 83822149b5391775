"""The API for totals."""

from collections import defaultdict
from datetime import timedelta
from typing import Any

from sqlmodel import col, select

from deskhand_contracts.budgets import UsageFilter, UsageTotal
from deskhand_contracts.common import Page
from deskhand_contracts.runs import Usage
from deskhand_runner.runner import API, Runner
from deskhand_runner.tables import SpendingRow
from deskhand_service.routes import Routes

route = Routes(API)

_COLUMNS = {"digital_human": "digital_human_id", "model": "model", "day": "day"}


@route("GET", "/usage")
async def total_usage(runner: Runner, query: UsageFilter) -> Page[UsageTotal]:
    """Steps, tokens and money. Days are the owner's, and a routine's steps have no model."""
    rows = select(SpendingRow).where(SpendingRow.day >= (query.since or runner.today() - timedelta(days=30)))
    if query.digital_human_id:
        rows = rows.where(SpendingRow.digital_human_id == query.digital_human_id)
    totals: dict[tuple[tuple[str, Any], ...], Usage] = defaultdict(Usage)
    for row in await runner.database.read(lambda s: s.exec(rows.order_by(col(SpendingRow.day).desc())).all()):
        totals[tuple((_COLUMNS[by], getattr(row, _COLUMNS[by]) or None) for by in query.by)] += row.usage
    return Page(items=[UsageTotal(**dict(group), usage=usage) for group, usage in totals.items()])
