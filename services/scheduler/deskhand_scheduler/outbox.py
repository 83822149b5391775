"""Hands ticks to the runner until it confirms them. The runner ignores a tick that it has seen."""

import asyncio
import logging
from itertools import compress

from sqlmodel import Session, col, delete, select

from deskhand_contracts.client import ServiceError, Unreachable
from deskhand_contracts.scheduler import RunnerClient, ScheduleTick
from deskhand_scheduler.tables import ScheduleTickRow
from deskhand_service.database import Database

log = logging.getLogger(__name__)

# The runner takes each in a transaction that waits its turn among the runs'. Sent together, they wait only once.
AT_ONCE = 50


async def deliver(database: Database, runner: RunnerClient) -> bool:
    """Returns whether the outbox is empty."""
    ticks, confirmed = await database.read(_waiting), []
    for start in range(0, len(ticks), AT_ONCE):
        taken = await asyncio.gather(*(_is_taken(runner, tick) for tick in ticks[start : start + AT_ONCE]))
        confirmed += [tick.id for tick in compress(ticks[start:], taken)]
        if None in taken:
            log.warning("%s does not answer, so %d ticks wait", runner.service, len(ticks) - len(confirmed))
            break
    if confirmed:
        await database.write(lambda s: s.exec(delete(ScheduleTickRow).where(col(ScheduleTickRow.id).in_(confirmed))))
    return len(confirmed) == len(ticks)


async def _is_taken(runner: RunnerClient, tick: ScheduleTick) -> bool | None:
    """None if the runner does not answer."""
    try:
        await runner.fire(tick)
    except ServiceError as refusal:
        log.warning("The runner refused a tick: %s", refusal, extra={"target": tick.target})
        return False
    except Unreachable:
        return None
    return True


def _waiting(session: Session) -> list[ScheduleTick]:
    rows = session.exec(select(ScheduleTickRow).order_by(col(ScheduleTickRow.due_at)))
    return [ScheduleTick(id=row.id, target=row.target, schedule=row.schedule, due_at=row.due_at) for row in rows]
