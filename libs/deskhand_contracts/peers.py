"""Teams across computers: invites, joining, and who has joined."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, Field, StringConstraints

from deskhand_contracts.common import Id, Input, Label
from deskhand_sentences.coded import Coded

JOIN = "/join"
MOST_BROUGHT = 20

OthersMay = Literal["read", "write_files", "everything"]
"""What people on other computers can have a member do, from the least to the most."""

ShortName = Annotated[Label, StringConstraints(max_length=60)]


class NewInvite(Input):
    hours: float = Field(72, gt=0, le=24 * 30, description="How long colleagues can join with it.")


class Invite(BaseModel):
    id: str
    created_at: datetime
    expires_at: datetime


class IssuedInvite(Invite):
    link: str = Field(description="Shown only now. Whoever has it can join.")


class InviteLink(Input):
    link: str = Field(max_length=2_000, repr=False)


class Invitation(BaseModel):
    """What a link invites to, in its host's words."""

    host: str
    name: str
    goal: str


class BroughtMember(Input):
    digital_human_id: Id
    name: ShortName | None = Field(None, description="What teammates call it. By default, the Digital Human's name.")
    duty: str = Field("", max_length=2_000, description="A suggestion, which the team's owner may adopt.")
    others_may: OthersMay = "read"


class JoinTeam(InviteLink):
    members: list[BroughtMember] = Field(min_length=1, max_length=MOST_BROUGHT)
    computer: ShortName | None = Field(None, description="What the others call this one. By default, its host name.")


class Peer(BaseModel):
    """Another Deskhand that has joined a team of this one's."""

    id: str
    computer: str
    is_online: bool
    joined_at: datetime
    seen_at: datetime


class Host(Coded):
    """The Deskhand that keeps a team which this one has joined."""

    url: str
    is_online: bool
    has_ended: bool = Field(description="It has removed this computer, or dissolved the team.")
    problem: str | None
