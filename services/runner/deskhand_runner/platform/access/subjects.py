"""Whose an id is. Of a path's ids the first decides, and the handler checks that a second belongs to the first."""

from typing import Any, NamedTuple

from sqlmodel import Session, func, select

from deskhand_runner.db import tables

_NAMED: dict[str, Any] = {
    "dh": tables.DigitalHumanRow,
    "team": tables.TeamRow,
    "tok": tables.TokenRow,
    "ws": tables.WorkspaceRow,
    "cha": tables.ChannelRow,
    "add": tables.AddonRow,
    "conv": tables.ConversationRow,
}
# What a member does in a team's run is the team's.
_OWNERS: dict[str, tuple[Any, Any]] = {
    "run": (tables.RunRow.id, func.coalesce(tables.RunRow.team_run_id, tables.RunRow.digital_human_id)),
    "trun": (tables.TeamRunRow.id, tables.TeamRunRow.team_id),
    "q": (tables.QuestionRow.id, tables.QuestionRow.run_id),
    "trg": (tables.TriggerRow.id, tables.TriggerRow.target_id),
    "prop": (tables.ProposalRow.id, func.coalesce(tables.ProposalRow.conversation_id, tables.ProposalRow.target_id)),
    "w": (tables.WriteRow.id, tables.WriteRow.digital_human_id),
}


class Subject(NamedTuple):
    id: str
    name: str


def subject_of(session: Session, id: str) -> Subject | None:
    kind = id.partition("_")[0] if id.isprintable() else ""
    if kind in _OWNERS:
        own_id, owner = _OWNERS[kind]
        return subject_of(session, session.exec(select(owner).where(own_id == id)).first() or "")
    if table := _NAMED.get(kind):
        name = session.exec(select(table.name).where(table.id == id)).first()
        return None if name is None else Subject(id, name)
    return None
