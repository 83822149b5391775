"""Daily totals. They outlive a deleted Digital Human, since the money was spent."""

from datetime import date
from typing import Any

from sqlmodel import Session, select

from deskhand_contracts.budgets import Limits
from deskhand_contracts.runs import Usage
from deskhand_runner.db.tables import RunRow, SpendingRow, TallyRow, TeamRunRow


def spend(session: Session, day: date, digital_human_id: str, team_id: str | None, model: str, usage: Usage) -> None:
    key: dict[str, Any] = {"digital_human_id": digital_human_id, "day": day, "team_id": team_id or "", "model": model}
    row = session.get(SpendingRow, key) or SpendingRow(**key, usage=Usage())
    row.usage += usage
    session.add(row)


def tally(session: Session, subject_id: str, run: RunRow | TeamRunRow) -> None:
    row = session.get(TallyRow, (run.day, subject_id, run.status))
    row = row or TallyRow(day=run.day, subject_id=subject_id, status=run.status)
    row.runs += 1
    session.add(row)


def spent_on(session: Session, day: date, **whose: str) -> Usage:
    """`whose` is a `digital_human_id` or a `team_id`."""
    return sum((row.usage for row in session.exec(select(SpendingRow).filter_by(day=day, **whose))), Usage())


def exceeded(limits: Limits, usage: Usage) -> str | None:
    """The first limit that this usage is over."""
    for limit, used, name in (
        (limits.steps, usage.steps, f"{limits.steps} steps"),
        (limits.tokens, usage.tokens, f"{limits.tokens or 0:,} tokens"),
        (limits.usd, usage.usd, f"${limits.usd or 0:g}"),
    ):
        if limit is not None and used > limit:
            return name
    return None
