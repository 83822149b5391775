"""Keeps what was chosen for an item, so that it is not paid for, or asked about, again."""

from datetime import datetime, timedelta

from sqlmodel import Session

from deskhand_contracts.events import Judged
from deskhand_runner.db.tables import JudgementRow


def keep(session: Session, digital_human_id: str, judged: Judged, now: datetime) -> None:
    if judged.answer is not None:
        facts = judged.model_dump(include={"key", "fingerprint", "answer"})
        session.merge(JudgementRow(digital_human_id=digital_human_id, used_at=now, **facts))


def kept(session: Session, digital_human_id: str, key: str, fingerprint: str, now: datetime) -> dict[str, str] | None:
    row = session.get(JudgementRow, (digital_human_id, key))
    if row is None or not _is_the_same(row.fingerprint, fingerprint):
        return None
    if now - row.used_at > timedelta(days=1):  # One whose item has left the list is deleted in time.
        row.used_at = now
    return row.answer


def _is_the_same(before: str, now: str) -> bool:
    """In the same layout, words that have changed places are a change: "Qty 2, Price 9" is not "Qty 9, Price 2"."""
    same_words, same_layout, same_lines = (a == b for a, b in zip(before.split(), now.split(), strict=True))
    return same_words and (same_lines or not same_layout)
