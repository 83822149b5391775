"""What a limited token may not do itself, and asks the owner to."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, Field, JsonValue, StringConstraints

from deskhand_contracts.common import Id, Input, Label, Paging, compact_json
from deskhand_contracts.lessons import ProposedLesson
from deskhand_dhp.comparing import ComparedFile
from deskhand_dhp.powers import Power
from deskhand_sentences.catalogue import Say
from deskhand_sentences.coded import joined

ProposalStatus = Literal["open", "confirmed", "declined"]
ProposedAction = Literal["change", "delete", "answer", "install", "update"]
Reason = Annotated[str, StringConstraints(strip_whitespace=True, max_length=1_000)]


class NewProposal(Input):
    action: Literal["change", "delete", "answer"]
    target_id: Id = Field(description="A Digital Human's or a team's or, for `answer`, a question's.")
    body: dict[str, JsonValue] = Field({}, description="What the owner would send: that of a PATCH, or an answer.")
    reason: Reason = ""


class PackageProposal(BaseModel):
    digital_human_id: Id | None = Field(None, description="The one to update. Without it, a new one is installed.")
    workspace: Label | None = None
    reason: Reason = ""


class Difference(BaseModel):
    field: str
    label: str | None = Field(None, description="What its package calls a setting.")
    before: JsonValue
    after: JsonValue


class Effect(BaseModel):
    """What confirming would do, as Deskhand works it out. None of it is the proposer's account."""

    subject: str = Field(description="The name of the Digital Human or team.")
    differences: list[Difference] = []
    members: list[str] = Field([], description="The Digital Humans that would be deleted with a team.")
    question: str | None = None
    answer: str | None = None
    powers: list[Power] = Field([], description="All that the package may do.")
    widenings: list[Power] = Field([], description="Those that the installed version lacks.")
    files: list[ComparedFile] = []
    lesson: ProposedLesson | None = Field(None, description="Set if the package is one. It then starts in rehearsal.")
    replaces_edits: bool = Field(False, description="The installed package was edited here, and this one replaces it.")
    shares_login: bool = Field(False, description="It gets the login of the conversation that proposed it.")


class Proposal(BaseModel):
    id: str
    status: ProposalStatus
    action: ProposedAction
    target_id: str | None = Field(description="For `install`, null until it is confirmed.")
    effect: Effect
    is_outdated: bool = Field(
        False, description="It is open, and can only be declined: its subject has changed or gone."
    )
    proposer: str = Field(description="The token's name.")
    conversation_id: str | None
    reason: str = Field(description="The proposer's words, which nothing confirms.")
    created_at: datetime


class ProposalFilter(Paging):
    status: ProposalStatus | None = None
    conversation_id: Id | None = None


_ACTIONS = {"delete": Say.TO_DELETE, "answer": Say.TO_ANSWER, "install": Say.TO_INSTALL, "update": Say.TO_UPDATE}


def what_it_changes(proposal: Proposal) -> str:
    if proposal.action != "change":
        return _ACTIONS[proposal.action]()
    changes = [
        Say.FIELD_CHANGES(field=it.label or it.field, before=compact_json(it.before), after=compact_json(it.after))
        for it in proposal.effect.differences
    ]
    return joined(*changes, by="; ")
