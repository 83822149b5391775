"""Lets a client wait until something has changed, instead of asking for all of it again and again."""

import asyncio
import hashlib
from contextlib import suppress

from sqlmodel import Session, col, func, select

from deskhand_contracts.common import Revision, RevisionWait
from deskhand_contracts.runs import BUSY, UNFINISHED
from deskhand_runner.db.tables import (
    AuditRow,
    EventRow,
    HostRow,
    MessageRow,
    NotificationRow,
    PeerRow,
    RunRow,
    SendingRow,
    TeamRunRow,
)
from deskhand_runner.platform.context import Context
from deskhand_runner.platform.watch import until_written
from deskhand_service.app import API
from deskhand_service.routes import Routes

route = Routes(API, "Server")


@route("GET", "/revision")
async def get_revision(context: Context, query: RevisionWait, tied_to: str | None) -> Revision:
    """A text that changes whenever a run or a setting does. With `after`, the reply waits until it differs."""

    def changed(session: Session) -> str | None:
        return revision if (revision := _revision(session)) != query.after else None

    if query.wait:
        with suppress(TimeoutError):
            return Revision(revision=await asyncio.wait_for(until_written(context.db, changed), query.wait))
    return Revision(revision=await context.db.read(_revision))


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
    facts += [
        *session.exec(select(PeerRow.id, PeerRow.is_online, PeerRow.taken).order_by(col(PeerRow.id))),
        *session.exec(select(HostRow.revision, HostRow.taken, HostRow.problem).order_by(col(HostRow.id))),
    ]
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]
