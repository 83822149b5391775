"""Whose an id is. Of a path's ids the first decides, and the handler checks that a second belongs to the first."""

from typing import Any, NamedTuple

from sqlmodel import Session, func, select

from deskhand_runner.db.tables import (
    AddonRow,
    ChannelRow,
    ConversationRow,
    DigitalHumanRow,
    ProposalRow,
    QuestionRow,
    RunRow,
    TeamRow,
    TeamRunRow,
    TokenRow,
    TriggerRow,
    WorkspaceRow,
    WriteRow,
)

_NAMED: dict[str, Any] = {
    "dh": DigitalHumanRow,
    "team": TeamRow,
    "tok": TokenRow,
    "ws": WorkspaceRow,
    "cha": ChannelRow,
    "add": AddonRow,
    "conv": ConversationRow,
}
# What a member does in a team's run is the team's.
_OWNERS: dict[str, tuple[Any, Any]] = {
    "run": (RunRow.id, func.coalesce(RunRow.team_run_id, RunRow.digital_human_id)),
    "trun": (TeamRunRow.id, TeamRunRow.team_id),
    "q": (QuestionRow.id, QuestionRow.run_id),
    "trg": (TriggerRow.id, TriggerRow.target_id),
    "prop": (ProposalRow.id, func.coalesce(ProposalRow.conversation_id, ProposalRow.target_id)),
    "w": (WriteRow.id, WriteRow.digital_human_id),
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
