"""Lets a client wait until something has changed, instead of asking for all of it again and again."""

import asyncio
import hashlib
from contextlib import suppress

from sqlmodel import Session, col, func, select

from deskhand_contracts.common import Revision, RevisionWait
from deskhand_contracts.runs import BUSY, UNFINISHED
from deskhand_runner.db import tables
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
    busy = select(tables.RunRow.id, tables.RunRow.status, tables.RunRow.event_count, func.length(tables.RunRow.draft))
    busy = busy.where(col(tables.RunRow.status).in_(BUSY))
    changes = select(tables.AuditRow.id, tables.AuditRow.outcome).order_by(col(tables.AuditRow.id).desc()).limit(20)
    facts = [
        session.exec(select(func.max(tables.EventRow.id))).one(),
        sorted(session.exec(busy)),
        *session.exec(changes),
    ]
    # A team's run can end, or be skipped, with no event of any member's.
    teams = select(tables.TeamRunRow.id, tables.TeamRunRow.status).where(col(tables.TeamRunRow.status).in_(UNFINISHED))
    sendings = (
        select(tables.SendingRow.tries, tables.SendingRow.problem)
        .order_by(col(tables.SendingRow.notification_id).desc())
        .limit(20)
    )
    facts += [
        sorted(session.exec(teams)),
        *session.exec(sendings.order_by(col(tables.SendingRow.channel_id).desc())),
        *(
            session.exec(select(func.max(t.id))).one()
            for t in (tables.TeamRunRow, tables.MessageRow, tables.NotificationRow)
        ),
    ]
    facts += [
        *session.exec(
            select(tables.PeerRow.id, tables.PeerRow.is_online, tables.PeerRow.taken).order_by(col(tables.PeerRow.id))
        ),
        *session.exec(
            select(tables.HostRow.revision, tables.HostRow.taken, tables.HostRow.problem).order_by(
                col(tables.HostRow.id)
            )
        ),
    ]
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]
