"""Lists that are read a page at a time."""

from typing import Any, TypeVar

from sqlalchemy import BigInteger
from sqlmodel import Session
from sqlmodel.sql.expression import SelectOfScalar

from deskhand_contracts.common import Paging
from deskhand_service.errors import NotFound

Row = TypeVar("Row")


def newest_first(session: Session, rows: SelectOfScalar[Row], id: Any, paging: Paging) -> tuple[list[Row], str | None]:
    """One page, and the cursor of the next."""
    if paging.after:
        numbered = isinstance(id.type, BigInteger)
        if numbered and not (paging.after.isdigit() and len(paging.after) < 19):
            raise NotFound("'after' must be the 'next' of an earlier page.")
        rows = rows.where(id < (int(paging.after) if numbered else paging.after))
    page = list(session.exec(rows.order_by(id.desc()).limit(paging.limit + 1)))
    if len(page) <= paging.limit:
        return page, None
    return page[:-1], str(getattr(page[-2], id.key))
