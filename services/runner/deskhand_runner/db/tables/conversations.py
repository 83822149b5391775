"""Conversations, and what they and other limited callers propose."""

from datetime import datetime

from pydantic import BaseModel, JsonValue
from sqlalchemy import Index, String
from sqlmodel import Field

from deskhand_contracts.conversations import Author
from deskhand_contracts.proposals import Effect, ProposalStatus, ProposedAction
from deskhand_contracts.recordings import Recording
from deskhand_runner.db.tables.base import Table, serial
from deskhand_service.columns import CodedRow, Prose, document


class ConversationRow(Table, table=True):
    """Whoever changes a conversation locks its speaker first."""

    __tablename__ = "runner_conversations"

    id: str = Field(primary_key=True)
    name: str = Field(sa_type=Prose)
    created_at: datetime
    speaker_id: str = Field(foreign_key="runner_digital_humans.id", ondelete="CASCADE", index=True)
    # Fixed, so that "the second one" means the same after a later run.
    about_run_id: str | None = None
    operate: bool = False
    streams: bool = False


class ConversationMessageRow(Table, CodedRow, table=True):
    __tablename__ = "runner_conversation_messages"
    __table_args__ = (Index("ix_runner_conversation_messages_newest", "conversation_id", "id"),)

    id: int = serial()
    conversation_id: str = Field(foreign_key="runner_conversations.id", ondelete="CASCADE")
    at: datetime
    author: Author = Field(sa_type=String)
    name: str | None = None
    # A reply's is its run's report.
    text: str = Field(default="", sa_type=Prose)
    # Null while a note waits for the next turn.
    run_id: str | None = Field(default=None, index=True)
    recording: Recording | None = document(Recording, nullable=True)


class Plan(BaseModel):
    """What confirming a proposal carries out."""

    body: dict[str, JsonValue] = {}
    digest: str = ""
    subject_was: str = ""
    workspace_id: str | None = None
    login_of: str | None = None


class ProposalRow(Table, table=True):
    __tablename__ = "runner_proposals"

    id: str = Field(primary_key=True)
    status: ProposalStatus = Field(default="open", sa_type=String, index=True)
    action: ProposedAction = Field(sa_type=String)
    target_id: str | None
    plan: Plan = document(Plan)
    effect: Effect = document(Effect)
    proposer: str = Field(sa_type=Prose)
    conversation_id: str | None = Field(foreign_key="runner_conversations.id", ondelete="CASCADE", index=True)
    reason: str = Field(sa_type=Prose)
    created_at: datetime
