"""Tells each Digital Human of a later version of its package, or that its own was taken down."""

from datetime import datetime, timedelta

from sqlmodel import Session, col, select

from deskhand_contracts.client import Unreachable
from deskhand_contracts.registry import Installed, RegistryClient
from deskhand_contracts.stores import StoreStatus
from deskhand_runner.db.tables import DigitalHumanRow
from deskhand_runner.platform.context import Context
from deskhand_runner.platform.notifications import messages
from deskhand_sentences.catalogue import Say

READ_EVERY = timedelta(minutes=15)
RETRY_AFTER = timedelta(minutes=1)


async def check_for_updates(context: Context, registry: RegistryClient) -> datetime | None:
    """Returns when to try again, if the registry is down."""
    row = DigitalHumanRow
    columns = select(col(row.id), col(row.digest), col(row.provenance), col(row.news)).filter_by(archived_at=None)
    rows = await context.db.read(lambda session: session.exec(columns).all())
    installed = {id: Installed(digest=digest, provenance=provenance) for id, digest, provenance, _ in rows}
    try:
        news = await registry.news(installed) if installed else {}
    except Unreachable:
        return context.clock.now() + RETRY_AFTER
    if changed := {id: news[id] for id, _, _, known in rows if news[id] != known}:
        await context.db.write(_note, installed, changed, context.clock.now())
    return None


def _note(session: Session, asked: dict[str, Installed], changed: dict[str, StoreStatus], now: datetime) -> None:
    for id, news in sorted(changed.items()):
        row = session.get(DigitalHumanRow, id, with_for_update=True)
        if row and row.digest == asked[id].digest:
            if news.takedown and not row.news.takedown:
                messages.alert(session, now, row, Say.TITLE_TAKEN_DOWN, news.takedown, "/update")
            row.news = news
