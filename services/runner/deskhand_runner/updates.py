"""Lets a client wait until something has changed, instead of asking for all of it again and again."""

import asyncio
import hashlib
from contextlib import suppress

from sqlmodel import Session, col, func, select

from deskhand_contracts.common import Revision, RevisionWait
from deskhand_contracts.runs import BUSY, UNFINISHED
from deskhand_runner.runner import Runner
from deskhand_runner.runs.watch import LOOK_EVERY_SECONDS
from deskhand_runner.tables import AuditRow, EventRow, MessageRow, NotificationRow, RunRow, SendingRow, TeamRunRow
from deskhand_service.app import API
from deskhand_service.routes import Routes

# A busy run writes many times a second, and no reader needs to hear of each.
SHORTEST_PAUSE_SECONDS = 0.1

route = Routes(API, "Server")


@route("GET", "/revision")
async def get_revision(runner: Runner, query: RevisionWait, tied_to: str | None) -> Revision:
    """A text that changes whenever a run or a setting does. With `after`, the reply waits until it differs."""
    revision = query.after
    with suppress(TimeoutError):
        async with asyncio.timeout(None) as holding:
            while True:
                written = runner.database.next_write
                if (revision := await runner.database.read(_revision)) != query.after:
                    break
                if holding.when() is None:
                    holding.reschedule(asyncio.get_running_loop().time() + query.wait)
                await asyncio.sleep(SHORTEST_PAUSE_SECONDS)
                with suppress(TimeoutError):
                    await asyncio.wait_for(written.wait(), LOOK_EVERY_SECONDS)
    return Revision(revision=revision or "")


def _revision(session: Session) -> str:
    """The newest ids would not do alone: a transaction may commit after one that began later."""
    busy = select(RunRow.id, RunRow.status, RunRow.event_count, func.length(RunRow.draft))
    busy = busy.where(col(RunRow.status).in_(BUSY))
    changes = select(AuditRow.id, AuditRow.outcome).order_by(col(AuditRow.id).desc()).limit(20)
    facts = [session.exec(select(func.max(EventRow.id))).one(), sorted(session.exec(busy)), *session.exec(changes)]
    # A team's run can end, or be skipped, with no event of any member's.
    teams = select(TeamRunRow.id, TeamRunRow.status).where(col(TeamRunRow.status).in_(UNFINISHED))
    sendings = select(SendingRow.tries, SendingRow.problem).order_by(col(SendingRow.notification_id).desc()).limit(20)
    facts += [
        sorted(session.exec(teams)),
        *session.exec(sendings.order_by(col(SendingRow.channel_id).desc())),
        *(session.exec(select(func.max(t.id))).one() for t in (TeamRunRow, MessageRow, NotificationRow)),
    ]
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]
