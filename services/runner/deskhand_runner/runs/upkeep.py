"""The runner's housekeeping: what falls due, what has grown old, and what a crash has left undone."""

from datetime import datetime

from sqlmodel import Session, col, select

from deskhand_contracts.runs import UNFINISHED
from deskhand_runner import receipts
from deskhand_runner.access import audit, tokens
from deskhand_runner.notifications import outbox
from deskhand_runner.peers import guests, invites
from deskhand_runner.proposals import store as proposals
from deskhand_runner.runner import Runner
from deskhand_runner.runs import retention
from deskhand_runner.runs.questions import expire, overdue_questions
from deskhand_runner.runs.settling import settle
from deskhand_runner.tables import RunRow
from deskhand_runner.teams import stopping
from deskhand_runner.triggers import own_writes
from deskhand_runner.workspaces import staged_files


async def tidy(runner: Runner) -> None:
    runner.at_hand.clear()
    await runner.queue.forget_finished()
    runner.dispatcher.wake()
    for question in await runner.database.read(overdue_questions, runner.clock.now()):
        await runner.commit(expire, question, runner.clock.now())
    for run_id in await runner.database.read(stopping.overdue, runner.clock.now()):
        await runner.commit(stopping.end_overdue, run_id, runner.clock.now())
    for peer in await runner.database.read(guests.silent, runner.clock.now()):
        await runner.database.write(guests.note_silence, runner.clock.now(), peer)
    await runner.database.write(_forget_old, runner.clock.now())
    await runner.database.write(retention.forget_old, runner.settings, runner.clock.now())
    await runner.database.read(staged_files.forget_old, runner.settings)
    for run_id in await runner.database.read(_unsettled):
        await settle(runner, run_id)
    await runner.tell_the_scheduler()


def _forget_old(session: Session, now: datetime) -> None:
    tokens.forget_expired(session, now)
    for records in (receipts, audit, outbox, own_writes, proposals, invites):
        records.forget_old(session, now)


def _unsettled(session: Session) -> list[str]:
    runs = select(RunRow.id).where(col(RunRow.is_settled).is_(False), col(RunRow.status).not_in(UNFINISHED))
    return list(session.exec(runs))
