"""What a team's host and a guest say to each other. Neither trusts the other, so every field is bounded.

The guest sends its events, and asks for the host's. Both are numbered, kept until the other side says that it has
taken them, and skipped if they come again. Unknown keys are ignored, so a version may gain optional ones.
"""

from typing import Annotated, Literal

from pydantic import BaseModel, Field, StringConstraints

from deskhand_contracts.boards import Check, Digest, Output, PublishedFile, SeatState, Task, TaskStatus
from deskhand_contracts.common import Id, Label, Moment
from deskhand_contracts.peers import MOST_BROUGHT, ShortName
from deskhand_contracts.runs import Status
from deskhand_contracts.scheduler import Schedule
from deskhand_contracts.teams import MAX_MEMBERS, Coordination, Duty, TeamName, Words

PEERS = "/peers"
VERSIONS = (1,)
HOLD_SECONDS = 10
MOST_AT_ONCE = 20
MAX_BODY_BYTES = 16 << 20

Number = Annotated[int, Field(ge=0, lt=1 << 62)]
Text = Annotated[str, StringConstraints(max_length=40_000)]
RunId = Annotated[str, StringConstraints(pattern=r"^trun_[0-9a-f]{1,40}$")]
# A guest chooses these ids, and members that have read none of its words may be shown them.
TaskId = Annotated[str, StringConstraints(pattern=r"^task_[0-9a-f]{1,40}$")]
OutputId = Annotated[str, StringConstraints(pattern=r"^out_[0-9a-f]{1,40}$")]
CheckId = Annotated[str, StringConstraints(pattern=r"^chk_[0-9a-f]{1,40}$")]


class Versions(BaseModel):
    versions: list[int] = Field(max_length=100, description="Those of the protocol that it speaks.")
    release: ShortName


class Preview(BaseModel):
    team_id: Id
    name: TeamName
    goal: Words


class Newcomer(BaseModel):
    name: ShortName
    duty: Duty = ""


class Joining(BaseModel):
    computer: ShortName
    credential: str = Field(pattern=r"^[0-9a-f]{64}$", description="Joining again with it replaces the first try.")
    members: list[Newcomer] = Field(min_length=1, max_length=MOST_BROUGHT)


class Joined(BaseModel):
    member_ids: list[Id]
    team: "SharedTeam"


class Stands(BaseModel):
    """Where a member is in its turn. `left` is for the rest of this run."""

    type: Literal["stands"] = "stands"
    state: Literal["working", "waiting", "idle", "left"]
    read_up_to: Number | None = Field(None, description="The last of the mail that a turn has just begun with.")
    has_failed: bool = False
    has_held_work: bool = False
    has_unresolved_writes: bool = False


class Writes(BaseModel):
    type: Literal["writes"] = "writes"
    to: Id | None = Field(description="Null for the team's owner.")
    text: str = Field(max_length=20_000)


class Assigns(BaseModel):
    type: Literal["assigns"] = "assigns"
    id: TaskId
    title: str = Field(max_length=20_000)
    assignee_id: Id
    parent_id: Id | None = None


class Updates(BaseModel):
    type: Literal["updates"] = "updates"
    task_id: Id
    status: TaskStatus
    note: str | None = Field(None, max_length=10_000)
    result_ref: str | None = Field(None, max_length=2_000)


class Publishes(BaseModel):
    type: Literal["publishes"] = "publishes"
    id: OutputId
    kind: Literal["finding", "result"]
    text: str = Field(max_length=20_000)
    file: PublishedFile | None = None


class SetsCheck(BaseModel):
    type: Literal["sets_check"] = "sets_check"
    id: CheckId
    on: Id
    instruction: str = Field(max_length=20_000)
    schedule: Schedule
    once_at: Moment | None = None


class StopsCheck(BaseModel):
    type: Literal["stops_check"] = "stops_check"
    id: Id


class Leaves(BaseModel):
    type: Literal["leaves"] = "leaves"


Act = Stands | Writes | Assigns | Updates | Publishes | SetsCheck | StopsCheck | Leaves


class GuestEvent(BaseModel):
    """What a guest's member wants done. The host checks it by the rules that hold for its own members."""

    number: Number
    run_id: Id | None
    member_id: Id
    act: Act = Field(discriminator="type")


class GuestEvents(BaseModel):
    deeds: list[GuestEvent] = Field(max_length=MOST_AT_ONCE)


class Mail(BaseModel):
    id: Number
    at: Moment
    kind: Literal["host", "notice", "check", "message", "task", "question"]
    sender_id: Id | None
    sender: Label | None
    recipient_id: Id
    text: Text


class HostEvent(BaseModel):
    """Mail for one of the guest's members, or something new on the board."""

    number: Number
    run_id: RunId
    mail: Mail | None = None
    task: Task | None = None
    output: Output | None = None


class SharedMember(BaseModel):
    id: Id
    name: Label
    duty: Duty
    reports_to: Id | None
    accepts_checks: bool
    computer: ShortName | None = Field(description="Null for the host's.")
    is_yours: bool
    is_online: bool


class SharedRun(BaseModel):
    id: RunId
    status: Status
    created_at: Moment
    deadline_at: Moment
    messages_sent: int = Field(ge=0, lt=1 << 31)
    has_held_work: bool
    seats: dict[Id, SeatState] = Field(max_length=MAX_MEMBERS + 1)
    checks: list[Check] = Field(max_length=100)


class WantedFile(BaseModel):
    run_id: RunId
    digest: Digest


class SharedTeam(BaseModel):
    name: TeamName
    goal: Words
    mode: Coordination
    members: list[SharedMember] = Field(min_length=1, max_length=MAX_MEMBERS + 1, description="The lead comes first.")
    runs: list[SharedRun] = Field(max_length=10, description="The latest since the guest joined, the oldest first.")
    wanted: list[WantedFile] = Field(max_length=MOST_AT_ONCE)
    taken: Number = Field(description="The last of the guest's events that all this reflects.")


class HostUpdateQuery(BaseModel):
    taken: Number = Field(0, description="The last event that the guest has stored.")
    revision: str = Field("", max_length=100, description="The reply waits until there is an event, or this changes.")


class HostUpdate(BaseModel):
    revision: Id
    team: SharedTeam
    parcels: list[HostEvent] = Field(max_length=MOST_AT_ONCE)
