"""Hands firings to the runner until it confirms them. The runner ignores a firing that it has seen."""

import asyncio
import logging
from itertools import compress

from sqlmodel import Session, col, delete, select

from deskhand_contracts.client import ServiceError, Unreachable
from deskhand_contracts.scheduler import Firing, RunnerClient
from deskhand_scheduler.tables import FiringRow
from deskhand_service.database import Database

log = logging.getLogger(__name__)

# The runner takes each in a transaction that waits its turn among the runs'. Sent together, they wait only once.
AT_ONCE = 50


async def deliver(database: Database, runner: RunnerClient) -> bool:
    """Returns whether the outbox is empty."""
    firings, confirmed = await database.read(_waiting), []
    for start in range(0, len(firings), AT_ONCE):
        taken = await asyncio.gather(*(_is_taken(runner, firing) for firing in firings[start : start + AT_ONCE]))
        confirmed += [firing.id for firing in compress(firings[start:], taken)]
        if None in taken:
            log.warning("%s does not answer, so %d firings wait", runner.service, len(firings) - len(confirmed))
            break
    if confirmed:
        await database.write(lambda s: s.exec(delete(FiringRow).where(col(FiringRow.id).in_(confirmed))))
    return len(confirmed) == len(firings)


async def _is_taken(runner: RunnerClient, firing: Firing) -> bool | None:
    """None if the runner does not answer."""
    try:
        await runner.fire(firing)
    except ServiceError as refusal:
        log.warning("The runner refused a firing: %s", refusal, extra={"target": firing.target})
        return False
    except Unreachable:
        return None
    return True


def _waiting(session: Session) -> list[Firing]:
    rows = session.exec(select(FiringRow).order_by(col(FiringRow.due_at)))
    return [Firing(id=row.id, target=row.target, schedule=row.schedule, due_at=row.due_at) for row in rows]
