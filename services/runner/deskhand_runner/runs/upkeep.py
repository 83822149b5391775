"""The runner's background work."""

import asyncio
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

BACKLOG_PAUSE_SECONDS = 0.3


@dataclass(frozen=True)
class Upkeep:
    runner: Runner

    async def dispatch(self) -> None:
        """Our tables say which runs have work to do, so a crash between a commit and DBOS loses none."""
        # DBOS is given only the head of a long line. Queueing the rest would slow the runs that they wait for.
        runner, head = self.runner, 3 * self.runner.settings.max_runs
        solo, turns = await runner.database.read(_tickets, head)
        runner.queue.has_backlog = len(solo) == head
        await runner.queue.ensure(solo + turns)
        if runner.queue.has_backlog:  # Finding the head takes time, and it lasts a while.
            await asyncio.sleep(BACKLOG_PAUSE_SECONDS)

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


def _tickets(session: Session, head: int) -> tuple[list[Ticket], list[Ticket]]:
    solo, turns = _busy_runs()
    return (
        [Ticket(id, stretch, "runs", position) for id, stretch, position in session.exec(solo.limit(head))],
        [Ticket(id, stretch, "turns", position) for id, stretch, position in session.exec(turns)],
    )


@cache
def _busy_runs() -> tuple[Select[str, int, Any], Select[str, int, Any]]:
    """Solo runs go in the order of their starts. Of members, the one that has rested longest goes first."""
    first, last = (
        select(end(EventRow.id)).where(EventRow.run_id == RunRow.id).scalar_subquery() for end in (func.min, func.max)
    )
    is_busy, has_no_team = col(RunRow.status).in_(BUSY), col(RunRow.member).is_(None)
    is_solo = has_no_team & col(RunRow.conversation_id).is_(None)
    # A turn that a shutdown cut off may hold a reservation that others would wait for.
    position = case((has_no_team, first), (col(RunRow.status) == Status.RUNNING, 1), else_=last)
    other = aliased(RunRow)
    turns_ahead = select(other.id).where(
        other.conversation_id == RunRow.conversation_id, col(other.id) < RunRow.id, col(other.status).in_(UNFINISHED)
    )
    return (
        select(RunRow.id, RunRow.stretch, first).where(is_busy, is_solo).order_by(first),
        select(RunRow.id, RunRow.stretch, position).where(is_busy, ~is_solo, ~turns_ahead.exists()),
    )
