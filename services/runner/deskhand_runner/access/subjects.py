"""What a request is about, going by the ids in its path."""

from collections.abc import Mapping
from typing import NamedTuple

from sqlmodel import Session, select

from deskhand_runner.tables import DigitalHumanRow, QuestionRow, RunRow, TokenRow, WorkspaceRow, WriteRow

_NAMED = {"dh": DigitalHumanRow, "tok": TokenRow, "ws": WorkspaceRow}
_OWNED = {"run": RunRow, "q": QuestionRow, "w": WriteRow}


class Subject(NamedTuple):
    id: str
    name: str


def subject_of(session: Session, path: Mapping[str, str]) -> Subject | None:
    """The first id decides. A handler with a second checks that it belongs to the first."""
    id = next(iter(path.values()), "")
    kind = id.partition("_")[0] if id.isprintable() else ""
    if table := _OWNED.get(kind):
        owner = session.exec(select(table.digital_human_id).where(table.id == id)).first()  # type: ignore[attr-defined]
        return subject_of(session, {"id": owner or ""})
    if table := _NAMED.get(kind):
        name = session.exec(select(table.name).where(table.id == id)).first()  # type: ignore[attr-defined]
        return None if name is None else Subject(id, name)
    return None
