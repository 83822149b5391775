"""Deletes old transcripts, screenshots and background traffic. A run's report, cost and writes stay."""

from datetime import datetime, timedelta

from sqlmodel import Session, col, delete, select, update

from deskhand_runner.db.tables import EventRow, RunRow, ScreenshotRow, WriteRow
from deskhand_service.settings import Settings

RUNS_AT_ONCE = 200


def delete_expired(session: Session, settings: Settings, now: datetime) -> None:
    session.exec(delete(ScreenshotRow).where(col(ScreenshotRow.at) < now - timedelta(settings.keep_screenshots_days)))
    # A conversation's turns are what it remembers, and go when it does.
    old = select(RunRow.id).filter_by(has_steps=True, is_reconciled=True, conversation_id=None)
    old = old.where(col(RunRow.ended_at) < now - timedelta(settings.keep_transcripts_days))
    if ids := session.exec(old.limit(RUNS_AT_ONCE).with_for_update(skip_locked=True)).all():
        session.exec(update(RunRow).where(col(RunRow.id).in_(ids)).values(has_steps=False))
        for table in (EventRow, ScreenshotRow):
            session.exec(delete(table).where(col(table.run_id).in_(ids)))
        session.exec(delete(WriteRow).where(col(WriteRow.run_id).in_(ids), col(WriteRow.is_background).is_(True)))
