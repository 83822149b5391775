"""A reply as the model writes it. It is kept in the database, where every replica and every client can see it."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from sqlmodel import col, update

from deskhand_contracts.common import well_formed
from deskhand_runner.db.tables import RunRow
from deskhand_runner.runs.context import RunContext
from deskhand_service.database import Database

PAUSE_SECONDS = 0.15


@asynccontextmanager
async def drafting(db: Database, run: RunContext) -> AsyncIterator[Callable[[str], None] | None]:
    """What to give the text so far to. None if nobody has asked to see it."""
    if not run.kind.streams:
        yield None
        return
    latest, has_grown = "", asyncio.Event()
    # A draft that lands after the whole reply changes nothing.
    unanswered = update(RunRow).where(col(RunRow.id) == run.id, col(RunRow.event_count) == run.transcript.length)

    def show(text: str) -> None:
        nonlocal latest
        latest = text
        has_grown.set()

    async def save() -> None:
        while await has_grown.wait():
            has_grown.clear()
            await db.write(lambda session: session.exec(unanswered.values(draft=well_formed(latest))))
            await asyncio.sleep(PAUSE_SECONDS)

    saving = asyncio.create_task(save())
    try:
        yield show
    finally:
        saving.cancel()
