"""The runner's background work."""

from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Any

from sqlalchemy.orm import aliased
from sqlmodel import Session, case, col, func, select
from sqlmodel.sql.expression import Select

from deskhand_contracts.runs import BUSY, UNFINISHED, Status
from deskhand_runner import receipts
from deskhand_runner.access import audit, tokens
from deskhand_runner.notifications import outbox
from deskhand_runner.peers import guests, invites
from deskhand_runner.proposals import store as proposals
from deskhand_runner.runner import Runner
from deskhand_runner.runs import retention
from deskhand_runner.runs.durable import Ticket
from deskhand_runner.runs.questions import expire, overdue_questions
from deskhand_runner.runs.settling import settle
from deskhand_runner.tables import EventRow, RunRow
from deskhand_runner.teams import stopping
from deskhand_runner.triggers import own_writes


@dataclass(frozen=True)
class Upkeep:
    runner: Runner

    async def dispatch(self) -> None:
        """Our tables say which runs have work to do, so a crash between a commit and DBOS loses none."""
        await self.runner.queue.ensure(await self.runner.database.read(_tickets))

    async def tidy(self) -> None:
        runner = self.runner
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


def _tickets(session: Session) -> list[Ticket]:
    return [Ticket(*row) for row in session.exec(_busy_runs())]


@cache
def _busy_runs() -> Select[str, int, Any, Any]:
    """Solo runs go in the order of their starts. Of members, the one that has rested longest goes first."""
    first, last = (
        select(end(EventRow.id)).where(EventRow.run_id == RunRow.id).scalar_subquery() for end in (func.min, func.max)
    )
    is_solo = col(RunRow.member).is_(None)
    # A turn that a shutdown cut off may hold a reservation that others would wait for.
    position = case((is_solo, first), (col(RunRow.status) == Status.RUNNING, 1), else_=last)
    queue = case((is_solo & col(RunRow.conversation_id).is_(None), "runs"), else_="turns")
    other = aliased(RunRow)
    turns_ahead = select(other.id).where(
        other.conversation_id == RunRow.conversation_id, col(other.id) < RunRow.id, col(other.status).in_(UNFINISHED)
    )
    return select(RunRow.id, RunRow.stretch, queue, position).where(col(RunRow.status).in_(BUSY), ~turns_ahead.exists())
