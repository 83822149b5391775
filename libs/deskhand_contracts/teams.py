"""Teams and their members."""

from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, Field, NonNegativeInt, StringConstraints, model_validator

from deskhand_contracts.boards import Check
from deskhand_contracts.budgets import Limits
from deskhand_contracts.common import Id, Input, Label, Paging
from deskhand_contracts.peers import Host, OthersMay, Peer
from deskhand_contracts.runs import Run
from deskhand_contracts.scheduler import Schedule
from deskhand_contracts.writes import Mode
from deskhand_dhp.findings import Finding
from deskhand_sentences.catalogue import Say

MAX_MEMBERS = 50
MAX_BUILT_AT_ONCE = 5
NO_MEMBERS = Say.NO_MEMBERS()


def _on_any_day(schedule: Schedule) -> Schedule:
    if schedule.workday_calendar:
        raise ValueError("a team's schedule has no working-day switch")
    return schedule


Coordination = Literal["free", "managed"]
Escalation = Literal["lead", "owner"]
TeamName = Annotated[Label, StringConstraints(max_length=100)]
Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=20_000)]
Duty = Annotated[str, StringConstraints(strip_whitespace=True, max_length=2_000)]
TeamSchedule = Annotated[Schedule, AfterValidator(_on_any_day)]
Hours = Annotated[float, Field(gt=0, le=24 * 365)]


class TeamRunLimits(Limits):
    tokens: NonNegativeInt | None = 20_000_000


class TeamBudget(Input):
    """For all members together. Each one's own budget holds as well."""

    per_run: TeamRunLimits = TeamRunLimits()
    per_day: Limits = Limits()


class TeamLimits(Input):
    """They hold for every team."""

    turn_minutes: float = Field(60, gt=0, le=24 * 60, description="How long a member may work in one turn.")
    messages: int = Field(2_000, ge=1, le=100_000, description="How many messages members may send in one run.")
    chain: int = Field(8, ge=1, le=1_000, description="Replies in a row with neither the lead nor a person in them.")
    turns_at_once: int = Field(10, ge=1, le=100)


class NewMember(Input):
    """Give one of `digital_human_id`, `instructions` and `role`."""

    digital_human_id: Id | None = Field(None, description="Picks a Digital Human, from any workspace.")
    instructions: Words | None = Field(None, description="Makes a Digital Human, which outlasts the team.")
    role: Words | None = Field(None, description="Builds one for this team alone, as from a proposal.")
    name: Label | None = Field(None, description="What teammates call it. By default, the Digital Human's name.")
    duty: Duty = ""
    reports_to: Label | None = Field(None, description="A member's name or id. By default, the lead.")
    accepts_checks: bool = Field(True, description="Whether teammates may set a periodic check on it.")
    others_may: OthersMay = Field("read", description="What people on other computers can have it do.")

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if sum(way is not None for way in (self.digital_human_id, self.instructions, self.role)) != 1:
            raise ValueError("give one of 'digital_human_id', 'instructions' and 'role'")
        if not (self.digital_human_id or self.name):
            raise ValueError("a new member needs a 'name'")
        return self


class MemberChange(Input):
    """Only the keys that are given change."""

    name: Label | None = None
    duty: Duty | None = None
    reports_to: Label | None = Field(None, description="A member's name or id. Null is the lead.")
    accepts_checks: bool | None = None
    others_may: OthersMay | None = Field(None, description="It holds from the next call.")
    is_lead: Literal[True] | None = Field(None, description="The old lead becomes an ordinary member.")


class Member(BaseModel):
    id: str
    digital_human_id: str | None = Field(
        description="Null if it is on another computer, as are `mode` and `others_may`."
    )
    name: str
    duty: str
    is_lead: bool
    is_built: bool = Field(description="Made for this team: it never runs alone, and is deleted when it leaves.")
    reports_to: str | None = Field(description="A member's id. Null for the lead.")
    accepts_checks: bool
    mode: Mode | None
    others_may: OthersMay | None
    computer: str | None = Field(description="Null for this one.")
    is_online: bool
    suggested_duty: str = Field(description="Its owner's words. No model reads them until they are made its duty.")
    checks: list[Check] = Field(description="The periodic checks that are set on it now.")


class NewTeam(Input):
    name: TeamName
    goal: Words
    members: list[NewMember] = Field([], max_length=MAX_MEMBERS)
    mode: Coordination = "free"
    escalation: Escalation = Field("lead", description="Whom a member's question goes to first.")
    workspace: Label | None = Field(None, description="Where the lead and new members work: an id or a name.")
    schedule: TeamSchedule | None = None
    budget: TeamBudget = TeamBudget()
    deadline_hours: Hours = 24


class TeamChange(Input):
    """Only the keys that are given change."""

    name: TeamName | None = None
    goal: Words | None = None
    mode: Coordination | None = None
    escalation: Escalation | None = None
    scheduled: bool | None = Field(None, description="The switch. Giving a `schedule` turns it on.")
    schedule: TeamSchedule | None = None
    budget: TeamBudget | None = None
    deadline_hours: Hours | None = None


class Team(BaseModel):
    id: str
    name: str
    name_number: int = Field(1, description="2 for the second of this name, and so on.")
    goal: str
    mode: Coordination
    escalation: Escalation
    workspace_id: str
    created_at: datetime
    is_kept: bool = Field(description="False for a temporary collaboration, which is in no list.")
    state: Literal["idle", "running", "waiting"]
    members: list[Member] = Field(description="The lead comes first.")
    host: Host | None = Field(description="Set if another Deskhand keeps the team, and this one has joined.")
    peers: list[Peer] = Field(description="Those that have joined this one's team.")
    scheduled: bool
    schedule: Schedule = Field(description="It counts only while `scheduled` is on.")
    next_due: list[datetime] | None = Field(description="Null if the scheduler does not answer.")
    budget: TeamBudget
    deadline_hours: float
    last_run: Run | None
    warnings: list[Finding]


class TeamFilter(Paging):
    workspace: Label | None = None


class Goal(Input):
    goal: Words


class ProposedMember(BaseModel):
    name: Label
    role: Words = Field(description="Its instructions.")
    duty: Duty = Field("", description="One line, for teammates.")


class ProposedMembers(BaseModel):
    """Nothing is made until these are sent as a team's `members`."""

    members: list[ProposedMember]
