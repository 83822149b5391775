"""The runner's housekeeping: what falls due, what has grown old, and what a crash has left undone."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from sqlmodel import Session, col, select

from deskhand_contracts.runs import UNFINISHED
from deskhand_runner.api.runs.questions import expire, overdue_questions
from deskhand_runner.conversations import proposals
from deskhand_runner.db import idempotency
from deskhand_runner.db.tables import RunRow
from deskhand_runner.digital_humans import staged_files
from deskhand_runner.digital_humans.triggers import own_writes
from deskhand_runner.platform.access import audit, tokens
from deskhand_runner.platform.context import Runner
from deskhand_runner.platform.notifications import outbox
from deskhand_runner.runs.reconcile import settle
from deskhand_runner.teams import stopping
from deskhand_runner.teams.remote import guests, invites
from deskhand_runner.workers import retention

log = logging.getLogger(__name__)


async def maintain(runner: Runner) -> None:
    runner.transcript_cache.clear()
    for job in (
        _queue_again,
        _expire_questions,
        _end_overdue_teams,
        _note_silent_guests,
        _delete_expired,
        _reconcile_runs,
    ):
        with _failing_alone():
            await job(runner)
    await runner.tell_the_scheduler()


@contextmanager
def _failing_alone() -> Iterator[None]:
    """One job or row that fails every time must not starve those after it."""
    try:
        yield
    except Exception:
        log.exception("A part of the maintenance failed, and will be tried again")


async def _queue_again(runner: Runner) -> None:
    await runner.queue.delete_finished()
    runner.dispatcher.wake()


async def _expire_questions(runner: Runner) -> None:
    for question in await runner.database.read(overdue_questions, runner.clock.now()):
        with _failing_alone():
            await runner.commit(expire, question, runner.clock.now())


async def _end_overdue_teams(runner: Runner) -> None:
    for run_id in await runner.database.read(stopping.overdue, runner.clock.now()):
        with _failing_alone():
            await runner.commit(stopping.end_overdue, run_id, runner.clock.now())


async def _note_silent_guests(runner: Runner) -> None:
    for peer in await runner.database.read(guests.silent, runner.clock.now()):
        with _failing_alone():
            await runner.database.write(guests.note_silence, runner.clock.now(), peer)


async def _delete_expired(runner: Runner) -> None:
    kinds = (idempotency, audit, outbox, own_writes, proposals, invites)
    for forget in (tokens.delete_expired, *(records.delete_expired for records in kinds)):
        with _failing_alone():
            await runner.database.write(forget, runner.clock.now())
    await runner.database.write(retention.delete_expired, runner.settings, runner.clock.now())
    await runner.database.read(staged_files.delete_expired, runner.settings)


async def _reconcile_runs(runner: Runner) -> None:
    for run_id in await runner.database.read(_unreconciled):
        with _failing_alone():
            await settle(runner, run_id)


def _unreconciled(session: Session) -> list[str]:
    runs = select(RunRow.id).where(col(RunRow.is_reconciled).is_(False), col(RunRow.status).not_in(UNFINISHED))
    return list(session.exec(runs))
