"""Hands firings to the runner until it confirms them. The runner ignores a firing that it has seen."""

import logging

from sqlmodel import Session, col, delete, select

from deskhand_contracts.client import ServiceError, Unreachable
from deskhand_contracts.scheduler import Firing, RunnerClient
from deskhand_scheduler.tables import FiringRow
from deskhand_service.database import Database

log = logging.getLogger(__name__)


async def deliver(database: Database, runner: RunnerClient) -> bool:
    """Returns whether the outbox is empty."""
    firings = await database.read(_waiting)
    confirmed = []
    for firing in firings:
        try:
            await runner.fire(firing)
            confirmed.append(firing.id)
        except ServiceError as refusal:
            log.warning("The runner refused a firing: %s", refusal, extra={"target": firing.target})
        except Unreachable as silence:
            log.warning("%s", silence)
            break
    if confirmed:
        await database.write(lambda s: s.exec(delete(FiringRow).where(col(FiringRow.id).in_(confirmed))))
    return len(confirmed) == len(firings)


def _waiting(session: Session) -> list[Firing]:
    rows = session.exec(select(FiringRow).order_by(col(FiringRow.due_at)))
    return [Firing(id=row.id, target=row.target, schedule=row.schedule, due_at=row.due_at) for row in rows]
