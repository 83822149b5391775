"""The API for the items that runs leave for the owner to decide."""

from sqlmodel import Session, col, select

from deskhand_contracts.common import Page
from deskhand_contracts.runs import LEAVE_IT, Decisions, Undecided, UndecidedFilter
from deskhand_runner.db.rows import get
from deskhand_runner.db.tables import DigitalHumanRow, UndecidedRow
from deskhand_runner.digital_humans import undecided
from deskhand_runner.platform.context import Context
from deskhand_runner.runs.starting import start_on_decisions
from deskhand_service.app import API
from deskhand_service.routes import Routes

MOST_LISTED = 500

route = Routes(API, "Questions")


@route("GET", "/undecided")
async def list_undecided(context: Context, query: UndecidedFilter, tied_to: str | None) -> Page[Undecided]:
    """The first 500, in the order of their reports. Unlike a question, such an item keeps no run waiting."""
    row, whose = UndecidedRow, filter(None, (query.digital_human_id, tied_to))
    rows = select(row).where(col(row.choice).is_distinct_from(LEAVE_IT), *(row.digital_human_id == id for id in whose))
    rows = rows.order_by(row.digital_human_id, col(row.place)).limit(MOST_LISTED)
    found = await context.db.read(lambda session: session.exec(rows).all())
    return Page(
        items=[Undecided(**dict(it.item), digital_human_id=it.digital_human_id, choice=it.choice) for it in found]
    )


@route("POST", "/digital-humans/{id}/decisions", scope="answer")
async def decide_items(context: Context, id: str, body: Decisions) -> None:
    """Starts a run with these as its input, once none is going. `Leave it` only takes an item off the list."""

    def decide(session: Session) -> None:
        undecided.choose(session, get(session, DigitalHumanRow, id, lock=True).id, body.decided)
        start_on_decisions(session, context.vault, context.local_time(), id)

    await context.db.write(decide)
