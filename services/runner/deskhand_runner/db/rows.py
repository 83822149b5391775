"""Fetches a row by its id, or says that there is none."""

from typing import TypeVar

from sqlmodel import Session

from deskhand_runner.db.tables import (
    AddonRow,
    ChannelRow,
    CheckRow,
    ConversationRow,
    DigitalHumanRow,
    HostRow,
    PeerRow,
    ProposalRow,
    QuestionRow,
    RunRow,
    TeamRow,
    TeamRunRow,
    TokenRow,
    TriggerRow,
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
    TriggerRow: "trigger",
    ChannelRow: "channel",
    AddonRow: "add-on",
    ConversationRow: "conversation",
    ProposalRow: "proposal",
    PeerRow: "peer",
    HostRow: "host",
}


def get(session: Session, table: type[Row], id: str, *, lock: bool = False) -> Row:
    """Whoever changes a Digital Human's runs, questions or memory locks the Digital Human first."""
    lock = lock and session.get_bind().dialect.name != "sqlite"  # There, a writer has the whole file.
    row = session.get(table, id, with_for_update=lock or None, populate_existing=lock)
    if row is None:
        raise NotFound(f"There is no {_NOUNS[table]} '{id}'.")
    return row
