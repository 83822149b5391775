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
    run, team_run, audit, sending = tables.RunRow, tables.TeamRunRow, tables.AuditRow, tables.SendingRow
    peer, host = tables.PeerRow, tables.HostRow
    busy = select(run.id, run.status, run.event_count, func.length(run.draft)).where(col(run.status).in_(BUSY))
    # A team's run can end, or be skipped, with no event of any member's.
    teams = select(team_run.id, team_run.status).where(col(team_run.status).in_(UNFINISHED))
    sendings = select(sending.tries, sending.problem).order_by(col(sending.notification_id).desc()).limit(20)
    facts = [
        session.exec(select(func.max(tables.EventRow.id))).one(),
        sorted(session.exec(busy)),
        *session.exec(select(audit.id, audit.outcome).order_by(col(audit.id).desc()).limit(20)),
        sorted(session.exec(teams)),
        *session.exec(sendings.order_by(col(sending.channel_id).desc())),
        *(session.exec(select(func.max(t.id))).one() for t in (team_run, tables.MessageRow, tables.NotificationRow)),
        *session.exec(select(peer.id, peer.is_online, peer.taken).order_by(col(peer.id))),
        *session.exec(select(host.revision, host.taken, host.problem).order_by(col(host.id))),
    ]
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]
