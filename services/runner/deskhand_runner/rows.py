"""Two ways to fetch rows that every subject needs."""

from typing import Any, TypeVar

from sqlalchemy import BigInteger
from sqlmodel import Session
from sqlmodel.sql.expression import SelectOfScalar

from deskhand_contracts.common import Paging
from deskhand_runner.tables import (
    CheckRow,
    DigitalHumanRow,
    QuestionRow,
    RunRow,
    TeamRow,
    TeamRunRow,
    TokenRow,
    WriteRow,
)
from deskhand_service.errors import NotFound

Row = TypeVar("Row")

_NOUNS: dict[type, str] = {
    DigitalHumanRow: "Digital Human",
    RunRow: "run",
    QuestionRow: "question",
    WriteRow: "write",
    TokenRow: "token",
    TeamRow: "team",
    TeamRunRow: "run of a team",
    CheckRow: "periodic check",
}


def get(session: Session, table: type[Row], id: str, *, lock: bool = False) -> Row:
    """Whoever changes a Digital Human's runs, questions or memory locks the Digital Human first."""
    row = session.get(table, id, with_for_update=lock or None, populate_existing=lock)
    if row is None:
        raise NotFound(f"There is no {_NOUNS[table]} '{id}'.")
    return row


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
