"""Deletes what has grown old. A run's report, cost and writes stay."""

from datetime import datetime, timedelta

from sqlmodel import Session, col, delete, select, update

from deskhand_runner.db import tables
from deskhand_runner.db.tables import EventRow, RunRow, ScreenshotRow, WriteRow
from deskhand_runner.digital_humans.triggers import own_writes
from deskhand_service.settings import Settings

RUNS_AT_ONCE = 200


def delete_expired(session: Session, settings: Settings, now: datetime) -> None:
    for table, moment, days in (
        (tables.TokenRow, tables.TokenRow.expires_at, 0),
        (tables.InviteRow, tables.InviteRow.expires_at, 0),
        (tables.IdempotencyKeyRow, tables.IdempotencyKeyRow.at, 7),
        (tables.ProposalRow, tables.ProposalRow.created_at, 30),
        (tables.NotificationRow, tables.NotificationRow.at, 90),
        (tables.AuditRow, tables.AuditRow.at, 400),
        (ScreenshotRow, ScreenshotRow.at, settings.keep_screenshots_days),
    ):
        session.exec(delete(table).where(col(moment) <= now - timedelta(days)))
    own_writes.delete_expired(session)


def delete_transcripts(session: Session, settings: Settings, now: datetime) -> None:
    # A conversation's turns are what it remembers, and go when it does.
    old = select(RunRow.id).filter_by(has_steps=True, is_reconciled=True, conversation_id=None)
    old = old.where(col(RunRow.ended_at) < now - timedelta(settings.keep_transcripts_days))
    if ids := session.exec(old.limit(RUNS_AT_ONCE).with_for_update(skip_locked=True)).all():
        session.exec(update(RunRow).where(col(RunRow.id).in_(ids)).values(has_steps=False))
        for table in (EventRow, ScreenshotRow):
            session.exec(delete(table).where(col(table.run_id).in_(ids)))
        session.exec(delete(WriteRow).where(col(WriteRow.run_id).in_(ids), col(WriteRow.is_background).is_(True)))
