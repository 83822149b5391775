"""Fetches a row by its id, or says that there is none."""

from typing import TypeVar

from sqlmodel import Session

from deskhand_runner.db import tables
from deskhand_sentences.catalogue import Say
from deskhand_service.errors import NotFound

Row = TypeVar("Row")

_NOUNS: dict[type, str] = {
    tables.DigitalHumanRow: "Digital Human",
    tables.RunRow: "run",
    tables.QuestionRow: "question",
    tables.WriteRow: "write",
    tables.TokenRow: "token",
    tables.TeamRow: "team",
    tables.TeamRunRow: "run of a team",
    tables.CheckRow: "periodic check",
    tables.TriggerRow: "trigger",
    tables.ChannelRow: "channel",
    tables.AddonRow: "add-on",
    tables.ConversationRow: "conversation",
    tables.ProposalRow: "proposal",
    tables.PeerRow: "peer",
    tables.HostRow: "host",
}


def get(session: Session, table: type[Row], id: str, *, lock: bool = False, even_if_archived: bool = False) -> Row:
    """Whoever changes a Digital Human's runs, questions or memory locks the Digital Human first."""
    lock = lock and session.get_bind().dialect.name != "sqlite"  # There, a writer has the whole file.
    row = session.get(table, id, with_for_update=lock or None, populate_existing=lock)
    if row is None:
        raise NotFound(f"There is no {_NOUNS[table]} '{id}'.")
    if getattr(row, "archived_at", None) and not even_if_archived:
        raise NotFound(Say.IS_ARCHIVED(name=getattr(row, "name", id)))
    return row
