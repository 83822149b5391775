"""Workspaces, Digital Humans, and what outlasts their runs."""

from datetime import date, datetime
from typing import Literal

from pydantic import BaseModel, JsonValue
from sqlalchemy import BigInteger, Index, String
from sqlmodel import Field

from deskhand_contracts.budgets import Budget
from deskhand_contracts.logins import SignInNeeds
from deskhand_contracts.memory import Memory
from deskhand_contracts.notifications import Audience
from deskhand_contracts.permissions import Folder
from deskhand_contracts.runs import DeciderName, UndecidedItem, Usage
from deskhand_contracts.scheduler import Schedule
from deskhand_contracts.stores import Provenance, StoreStatus
from deskhand_contracts.writes import Mode, Write
from deskhand_dhp.findings import Finding
from deskhand_dhp.policy import Policy, Verify
from deskhand_dhp.spec import Spec
from deskhand_runner.db.tables.base import Table
from deskhand_service.columns import CodedRow, Prose, document

TRIES_FOR_A_PROOF = 5


class SkillCopy(BaseModel):
    """Where in the workspace a bundled skill was put, and what it held."""

    folder: str
    digest: str
    files: list[str]


class EarlierPackage(BaseModel):
    """What a rollback goes back to."""

    digest: str
    version: str
    provenance: Provenance | None
    is_edited: bool = False


class WorkspaceRow(Table, table=True):
    __tablename__ = "runner_workspaces"

    id: str = Field(primary_key=True)
    name: str = Field(unique=True)


class AddonRow(Table, table=True):
    __tablename__ = "runner_addons"

    id: str = Field(primary_key=True)
    workspace_id: str = Field(foreign_key="runner_workspaces.id", ondelete="CASCADE", index=True)
    type: Literal["skill", "mcp"] = Field(sa_type=String)
    name: str
    version: str
    description: str = Field(sa_type=Prose)
    digest: str
    skill: SkillCopy | None = document(SkillCopy, nullable=True)


class Learned(BaseModel):
    """What a draft needs beside the ledger. A proof is in force only for an action with `learn_verify`."""

    dismissed_until: str = ""
    """The id of the last write that the owner has seen a draft of."""
    proofs: dict[str, Verify] = {}
    """By the name of the action."""
    failed_tries: dict[str, int] = {}

    def seeks_a_proof(self, action: str) -> bool:
        return action not in self.proofs and self.failed_tries.get(action, 0) < TRIES_FOR_A_PROOF


class DigitalHumanRow(Table, CodedRow, table=True):
    __tablename__ = "runner_digital_humans"

    id: str = Field(primary_key=True)
    workspace_id: str = Field(foreign_key="runner_workspaces.id", index=True)
    name: str = Field(index=True)
    created_at: datetime
    # Set once it is deleted. Only its runs and its ledger are then left to read.
    archived_at: datetime | None = Field(default=None, index=True)
    # Set if it was built for a team.
    team_id: str | None = Field(default=None, foreign_key="runner_teams.id", index=True)
    # Set if it speaks for a conversation, or rehearses a package for one.
    conversation_id: str | None = Field(default=None, index=True)
    is_listed: bool = True

    digest: str
    # Its package was changed here since it was imported.
    is_edited: bool = False
    spec: Spec = document(Spec)
    skills: dict[str, SkillCopy] = document(dict[str, SkillCopy])
    scripts: list[str] = document(list[str], list)
    warnings: list[Finding] = document(list[Finding])
    provenance: Provenance | None = document(Provenance, nullable=True)
    earlier: EarlierPackage | None = document(EarlierPackage, nullable=True)
    news: StoreStatus = document(StoreStatus, StoreStatus)

    sealed_config: str
    sealed_model: str | None = None
    decider: DeciderName | None = Field(default=None, sa_type=String)
    deadline_minutes: float | None = None
    only_when_changed: bool = False
    language: str | None = None
    login_profile: str
    schedules: list[Schedule] | None = document(list[Schedule], nullable=True)
    schedule_revision: int = Field(default=0, sa_type=BigInteger)

    mode: str = Mode.REHEARSE
    # Set while its mode is not the owner's choice.
    mode_reason: str | None = Field(default=None, sa_type=Prose)
    policy: Policy = document(Policy, Policy)
    learned: Learned = document(Learned, Learned)
    allowed_origins: list[str] = document(list[str], list)
    # Apart from `allowed_origins`, since a yes here opens no private address and lets no secret go there.
    site_answers: dict[str, bool] = document(dict[str, bool], dict)
    sign_in: SignInNeeds = document(SignInNeeds, SignInNeeds)
    sign_in_to_confirm: SignInNeeds = document(SignInNeeds, SignInNeeds)
    budget: Budget = document(Budget, Budget)
    secret_settings: list[str] = document(list[str], list)
    tools_off: list[str] = document(list[str], list)
    sealed_permissions: str | None = None
    folders: list[Folder] = document(list[Folder], list)
    notify: Audience | None = document(Audience, nullable=True)

    paused: bool = False
    paused_reason: str | None = Field(default=None, sa_type=Prose)
    failures_in_a_row: int = 0


class MemoryRow(Table, table=True):
    __tablename__ = "runner_memories"

    digital_human_id: str = Field(primary_key=True, foreign_key="runner_digital_humans.id", ondelete="CASCADE")
    memory: Memory = document(Memory)
    # List entries that only a rehearsal added. They go when the rehearsals end.
    provisional: dict[str, list[JsonValue]] = document(dict[str, list[JsonValue]], dict)


class JudgementRow(Table, table=True):
    """What the model, or the owner, chose for an item."""

    __tablename__ = "runner_judgements"

    digital_human_id: str = Field(primary_key=True, foreign_key="runner_digital_humans.id", ondelete="CASCADE")
    key: str = Field(primary_key=True)
    # Of the item's words and the instructions. The judgement holds while this stays the same.
    fingerprint: str
    answer: dict[str, str] = document(dict[str, str])
    used_at: datetime = Field(index=True)


class UndecidedRow(Table, table=True):
    """An item that a run has left for the owner to decide."""

    __tablename__ = "runner_undecided"

    digital_human_id: str = Field(primary_key=True, foreign_key="runner_digital_humans.id", ondelete="CASCADE")
    id: str = Field(primary_key=True)
    item: UndecidedItem = document(UndecidedItem)
    place: int = 0
    # It waits here until a run can start.
    choice: str | None = Field(default=None, index=True)


class WriteRow(Table, table=True):
    __tablename__ = "runner_writes"
    __table_args__ = (
        Index("ix_runner_writes_newest", "digital_human_id", "is_action", "id"),
        Index("ix_runner_writes_ledger", "digital_human_id", "is_background", "id"),
        Index("ix_runner_writes_blocking", "digital_human_id", "blocks", "is_action"),
        Index("ix_runner_writes_done", "digital_human_id", "done_at"),
    )

    id: str = Field(primary_key=True)
    digital_human_id: str = Field(foreign_key="runner_digital_humans.id", ondelete="CASCADE")
    run_id: str = Field(index=True)
    write: Write = document(Write)
    is_action: bool
    is_background: bool
    has_requests: bool
    blocks: bool
    # Null unless it is work that the site took.
    done_at: datetime | None = None


class ClaimRow(Table, table=True):
    """An item or a request that a write stands for."""

    __tablename__ = "runner_claims"

    key: str = Field(primary_key=True)
    write_id: str = Field(primary_key=True, index=True, foreign_key="runner_writes.id", ondelete="CASCADE")


class SpendingRow(Table, table=True):
    __tablename__ = "runner_spending"

    digital_human_id: str = Field(primary_key=True)
    day: date = Field(primary_key=True, index=True)
    # Empty outside a team.
    team_id: str = Field(primary_key=True)
    model: str = Field(primary_key=True)
    usage: Usage = document(Usage)


class TallyRow(Table, table=True):
    """How many runs of a day ended in one status, so that a chart need not read the runs."""

    __tablename__ = "runner_tallies"

    day: date = Field(primary_key=True)
    # A Digital Human's or a team's.
    subject_id: str = Field(primary_key=True)
    status: str = Field(primary_key=True)
    runs: int = 0
