"""The runner's housekeeping: what falls due, what has grown old, and what a crash has left undone."""

import logging
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial

from sqlmodel import Session, col, delete, select, update

from deskhand_contracts.runs import UNFINISHED
from deskhand_runner.db import tables
from deskhand_runner.db.tables import EventRow, RunRow, ScreenshotRow, WriteRow
from deskhand_runner.digital_humans import staged_files, undecided
from deskhand_runner.digital_humans.triggers import own_writes
from deskhand_runner.platform.context import Context
from deskhand_runner.runs import screenshots
from deskhand_runner.runs.service import Runs
from deskhand_runner.runs.starting import start_on_decisions
from deskhand_runner.teams import stopping
from deskhand_runner.teams.remote import guests
from deskhand_service.errors import NotFound
from deskhand_service.settings import Settings

log = logging.getLogger(__name__)

MAINTAIN_EVERY = timedelta(seconds=10)
RUNS_AT_ONCE = 200


async def maintain(context: Context, runs: Runs, others: Sequence[Callable[[], Awaitable[None]]]) -> None:
    db, settings, now = context.db, context.settings, context.clock.now()
    jobs: list[Callable[[], Awaitable[None]]] = [
        *others,
        partial(db.write, delete_expired, settings, now),
        partial(db.write, delete_transcripts, settings, now),
        partial(db.read, staged_files.delete_expired, settings),
        *(partial(db.write, stopping.end_overdue, id, now) for id in await db.read(stopping.overdue, now)),
        *(partial(db.write, guests.note_silence, now, peer) for peer in await db.read(guests.silent, now)),
        *(
            partial(db.write, start_on_decisions, context.vault, context.local_time(), id)
            for id in await db.read(_decided)
        ),
        *(partial(runs.reconcile, id) for id in await db.read(_unreconciled)),
    ]
    for job in jobs:
        try:
            with suppress(NotFound):  # What it is about was deleted after it was listed.
                await job()
        except Exception:  # One that fails every time must not starve those after it.
            log.exception("A part of the maintenance failed, and will be tried again")


def delete_expired(session: Session, settings: Settings, now: datetime) -> None:
    for table, moment, days in (
        (tables.TokenRow, tables.TokenRow.expires_at, 0),
        (tables.InviteRow, tables.InviteRow.expires_at, 0),
        (tables.IdempotencyKeyRow, tables.IdempotencyKeyRow.at, 7),
        (tables.ProposalRow, tables.ProposalRow.created_at, 30),
        (tables.NotificationRow, tables.NotificationRow.at, 90),
        (tables.JudgementRow, tables.JudgementRow.used_at, 90),
        (tables.AuditRow, tables.AuditRow.at, 400),
        (ScreenshotRow, ScreenshotRow.at, settings.keep_screenshots_days),
    ):
        session.exec(delete(table).where(col(moment) <= now - timedelta(days)))
    own_writes.delete_expired(session)
    screenshots.delete_old_steps(session, now)


def delete_transcripts(session: Session, settings: Settings, now: datetime) -> None:
    """A run's report, cost and writes stay."""
    # A conversation's turns are what it remembers, and go when it does.
    old = select(RunRow.id).filter_by(has_steps=True, is_reconciled=True, conversation_id=None)
    old = old.where(col(RunRow.ended_at) < now - timedelta(settings.keep_transcripts_days))
    if ids := session.exec(old.limit(RUNS_AT_ONCE).with_for_update(skip_locked=True)).all():
        session.exec(update(RunRow).where(col(RunRow.id).in_(ids)).values(has_steps=False))
        for table in (EventRow, ScreenshotRow):
            session.exec(delete(table).where(col(table.run_id).in_(ids)))
        session.exec(delete(WriteRow).where(col(WriteRow.run_id).in_(ids), col(WriteRow.is_background).is_(True)))


def _decided(session: Session) -> set[str]:
    return {row.digital_human_id for row in session.exec(undecided.chosen())}


def _unreconciled(session: Session) -> list[str]:
    runs = select(RunRow.id).where(col(RunRow.is_reconciled).is_(False), col(RunRow.status).not_in(UNFINISHED))
    return list(session.exec(runs))
