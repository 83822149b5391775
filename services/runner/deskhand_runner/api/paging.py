"""A list of rows as the API shows it: a page at a time, the newest first."""

from collections.abc import Callable
from typing import Any, TypeVar

from sqlmodel import Session
from sqlmodel.sql.expression import SelectOfScalar

from deskhand_contracts.common import Page, Paging
from deskhand_runner.platform.context import Context
from deskhand_service.paging import newest_first

Row = TypeVar("Row")
View = TypeVar("View")


async def page_of(
    context: Context, rows: SelectOfScalar[Row], id: Any, paging: Paging, view: Callable[[Session, Row], View]
) -> Page[View]:
    def page(session: Session) -> Page[View]:
        found, next = newest_first(session, rows, id, paging)
        return Page(items=[view(session, row) for row in found], next=next)

    return await context.db.read(page)
