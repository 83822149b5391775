"""A Digital Human that has reached its daily budget rests until the next day, and its owner is told once."""

from datetime import datetime

from sqlmodel import Session

from deskhand_contracts.runs import Usage
from deskhand_runner.db import idempotency
from deskhand_runner.db.tables import DigitalHumanRow
from deskhand_runner.platform.notifications import messages
from deskhand_runner.platform.spending.queries import exceeded, spent_on
from deskhand_sentences.catalogue import Say


def note_reached(session: Session, now: datetime, row: DigitalHumanRow, limit: str) -> None:
    """With the row locked. `now` is in the owner's time zone."""

    def tell() -> str:
        text = Say.DAILY_BUDGET_REACHED(limit=limit)
        messages.alert(session, now, row, Say.TITLE_DAILY_BUDGET, text, "/settings/budget")
        return limit

    if not row.conversation_id:  # There, the owner reads it as the reply.
        idempotency.once(session, *_receipt(row, now), "", now, tell)


def reached(session: Session, now: datetime, row: DigitalHumanRow) -> str | None:
    """The limit that it has reached today. A run stops short of one on tokens or money, so the totals cannot tell."""
    spent = spent_on(session, now.date(), digital_human_id=row.id)
    return idempotency.made(session, *_receipt(row, now)) or exceeded(row.budget.per_day, spent + Usage(steps=1))


def _receipt(row: DigitalHumanRow, now: datetime) -> tuple[str, str]:
    """Another day or another budget has none."""
    return f"daily budget {row.id}", f"{now.date()} {row.budget.per_day.model_dump_json()}"
