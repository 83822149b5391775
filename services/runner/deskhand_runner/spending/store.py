"""Daily totals. They outlive a deleted Digital Human, since the money was spent."""

from datetime import date

from sqlmodel import Session, col, select

from deskhand_contracts.budgets import Limits
from deskhand_contracts.runs import Usage
from deskhand_runner.tables import RunRow, SpendingRow, TallyRow


def spend(session: Session, digital_human_id: str, day: date, model: str, usage: Usage) -> None:
    row = session.get(SpendingRow, (digital_human_id, day, model))
    row = row or SpendingRow(digital_human_id=digital_human_id, day=day, model=model, usage=Usage())
    row.usage += usage
    session.add(row)


def tally(session: Session, run: RunRow) -> None:
    row = session.get(TallyRow, (run.day, run.digital_human_id, run.status))
    row = row or TallyRow(day=run.day, digital_human_id=run.digital_human_id, status=run.status)
    row.runs += 1
    session.add(row)


def spent_on(session: Session, digital_human_id: str, day: date) -> Usage:
    rows = select(col(SpendingRow.usage)).where(
        SpendingRow.digital_human_id == digital_human_id, SpendingRow.day == day
    )
    return sum(session.exec(rows), Usage())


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
