"""The browser service's tables."""

from datetime import datetime

from pydantic import BaseModel
from sqlalchemy import Index
from sqlalchemy.orm import registry
from sqlmodel import Field, SQLModel

from deskhand_contracts.browser import BrowserReply
from deskhand_contracts.writes import JournalEntry
from deskhand_service.columns import document


class Table(SQLModel, registry=registry()):
    pass


class KnownSignIn(BaseModel):
    """What a sign-in has shown of one system."""

    home: str
    """Where it ended."""
    can_sign_out: bool
    """Whether that page had a way to sign out."""
    typed_at: list[str] = []
    """The origins at which the owner typed a name or a password."""
    sent_to: list[str] = []
    """The origins that those pages posted to."""
    passed: list[str] = []
    """All the origins that it used."""
    way_in: str | None = None
    """An address of the system that redirected to single sign-on."""


class ProfileRow(Table, table=True):
    __tablename__ = "browser_profiles"

    id: str = Field(primary_key=True)
    sealed_state: str
    # Rises with each sign-in and sign-out, and not when a run saves what a site renewed.
    version: int = 0
    signed_in_at: datetime | None = None
    # As the owner left them. A site that a run visits may add cookies, but not itself to this list.
    hosts: list[str] = document(list[str])
    # By the system's origin.
    sign_ins: dict[str, KnownSignIn] = document(dict[str, KnownSignIn], dict)
    ends_at: datetime | None = None
    warn_at: datetime | None = Field(default=None, index=True)
    # While a replica signs in. It goes by the machine's own time, so that it passes whatever became of that one.
    busy_until: float = 0


class CredentialsRow(Table, table=True):
    __tablename__ = "browser_credentials"

    profile: str = Field(primary_key=True)
    origin: str = Field(primary_key=True)
    sealed: str
    # They have been accepted by HTTP Basic, and so go with each request to the origin.
    is_http_basic: bool = False
    # Since the last that worked. Each is counted before the password leaves.
    tries: int = 0
    is_refused: bool = False
    # A site takes each one-time code once.
    code_used_until: float = 0


class EntryRow(Table, table=True):
    __tablename__ = "browser_journal"
    __table_args__ = (Index("ix_browser_journal_call", "session", "call_id"),)

    id: str = Field(primary_key=True)
    session: str
    call_id: str
    entry: JournalEntry = document(JournalEntry)
    is_reported: bool = False
    at: datetime = Field(index=True)


class ReplyRow(Table, table=True):
    __tablename__ = "browser_replies"

    session: str = Field(primary_key=True)
    call_id: str = Field(primary_key=True)
    reply: BrowserReply = document(BrowserReply)
    at: datetime = Field(index=True)


class SavedStepsRow(Table, table=True):
    """What brings back the page of a run that waits for a yes. It holds what was typed, so it is encrypted."""

    __tablename__ = "browser_saved_steps"

    session: str = Field(primary_key=True)
    sealed_history: str
    at: datetime = Field(index=True)


class SessionOwnerRow(Table, table=True):
    """Which replica has a run's session, or a login's live view."""

    __tablename__ = "browser_homes"

    key: str = Field(primary_key=True)
    # New for each process, so one that has restarted at the same address is another.
    holder: str
    url: str | None
    at: datetime = Field(index=True)
