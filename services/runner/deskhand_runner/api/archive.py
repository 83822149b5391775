"""The API for the archive."""

from sqlalchemy import union_all
from sqlmodel import Session, col, or_, select

from deskhand_contracts.archive import Archived
from deskhand_contracts.boards import Who
from deskhand_contracts.common import Page, ShortPaging
from deskhand_runner.db.queries import count_of
from deskhand_runner.db.tables import DigitalHumanRow, RunRow, TeamRow, TeamRunRow, WriteRow
from deskhand_runner.platform.context import Context
from deskhand_runner.teams import deleting
from deskhand_service.app import API
from deskhand_service.routes import Routes

route = Routes(f"{API}/archive", "Archive")


@route("GET", "")
async def list_archive(context: Context, query: ShortPaging) -> Page[Archived]:
    """The deleted Digital Humans and teams that had run. A dissolved team stands for the members built for it."""
    dissolved = select(TeamRow.id).where(col(TeamRow.archived_at).is_not(None))
    is_by_itself = or_(col(DigitalHumanRow.team_id).is_(None), col(DigitalHumanRow.team_id).not_in(dissolved))
    deleted = select(DigitalHumanRow.id, DigitalHumanRow.archived_at).where(is_by_itself)
    both = union_all(deleted, select(TeamRow.id, TeamRow.archived_at)).subquery()
    ids = select(both.c.id).where(both.c.archived_at.is_not(None)).order_by(both.c.archived_at.desc(), both.c.id.desc())

    def page(session: Session) -> Page[Archived]:
        found = session.exec(ids).all()
        end = query.after + (query.limit or len(found))
        items = [_view(session, id) for id in found[query.after : end]]
        return Page(items=items, next=str(end) if end < len(found) else None)

    return await context.db.read(page)


@route("GET", "/{id}")
async def get_archived(context: Context, id: str) -> Archived:
    return await context.db.read(_view, id)


@route("DELETE", "/{id}")
async def erase_archived(context: Context, id: str) -> None:
    """Erases its runs, reports and ledger for good. For a team, also those of its `members`."""
    await context.db.write(deleting.erase, id)


def _view(session: Session, id: str) -> Archived:
    row, members = deleting.archived(session, id), deleting.built_for(session, id)
    is_a_team = isinstance(row, TeamRow)
    runs = (
        select(TeamRunRow.id).filter_by(team_id=id) if is_a_team else select(RunRow.id).filter_by(digital_human_id=id)
    )
    writes = (
        select(WriteRow.id).filter_by(is_background=False).where(col(WriteRow.digital_human_id).in_([id, *members]))
    )
    return Archived(
        **row.model_dump(include={"id", "name", "archived_at"}),
        kind="team" if is_a_team else "digital_human",
        runs=count_of(session, runs),
        writes=count_of(session, writes),
        members=[Who(id=it, name=session.get_one(DigitalHumanRow, it).name) for it in members],
    )
