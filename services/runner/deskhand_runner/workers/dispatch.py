"""Hands the runs that have work to do to the queue."""

import asyncio
from functools import cache
from typing import Any

from sqlalchemy.orm import aliased
from sqlmodel import Session, case, col, func, select
from sqlmodel.sql.expression import Select

from deskhand_contracts.runs import BUSY, UNFINISHED, Status
from deskhand_runner.db.tables import EventRow, RunRow
from deskhand_runner.platform.context import Runner
from deskhand_runner.platform.queue import QueueEntry

BACKLOG_PAUSE_SECONDS = 0.3


async def dispatch(runner: Runner) -> None:
    """Our tables say which runs have work to do, so a crash between a commit and DBOS loses none."""
    # DBOS is given only the head of a long line. Queueing the rest would slow the runs that they wait for.
    head = 3 * runner.settings.max_runs
    solo, turns = await runner.database.read(_entries, head)
    runner.queue.has_backlog = len(solo) == head
    await runner.queue.ensure(solo + turns)
    if runner.queue.has_backlog:  # Finding the head takes time, and it lasts a while.
        await asyncio.sleep(BACKLOG_PAUSE_SECONDS)


def _entries(session: Session, head: int) -> tuple[list[QueueEntry], list[QueueEntry]]:
    solo, turns = _busy_runs()
    return (
        [QueueEntry(id, segment, "runs", position) for id, segment, position in session.exec(solo.limit(head))],
        [QueueEntry(id, segment, "turns", position) for id, segment, position in session.exec(turns)],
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
        select(RunRow.id, RunRow.segment, first).where(is_busy, is_solo).order_by(first),
        select(RunRow.id, RunRow.segment, position).where(is_busy, ~is_solo, ~turns_ahead.exists()),
    )
