"""What a team's run holds: mail, tasks, outputs and periodic checks. Each keeps the names that members had then."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, Field, StringConstraints

from deskhand_contracts.common import Id, Input, Label, Moment
from deskhand_contracts.runs import Usage
from deskhand_contracts.scheduler import Schedule
from deskhand_sentences.coded import Coded

MAX_FILE_BYTES = 10 << 20

MessageKind = Literal["start", "owner", "host", "reply", "notice", "check", "message", "task", "question"]
TaskStatus = Literal["pending", "in_progress", "done", "rejected", "blocked"]
SeatState = Literal["idle", "queued", "working", "waiting", "left"]
Digest = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]
MessageText = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=20_000)]


class Who(BaseModel, frozen=True):
    id: str
    name: str


class Message(Coded):
    id: str
    at: datetime
    kind: MessageKind = Field(
        description="`start` and `notice` are Deskhand's own, `host` is from a joined team's owner, and a `reply` "
        "answers the owner."
    )
    sender: Who | None = Field(description="Null for the owner and for Deskhand.")
    recipient: Who | None = Field(description="Null for the owner.")
    text: str
    delivered_at: datetime | None


class NewMessage(Input):
    to: Label | None = Field(None, description="A member's name or id. By default, the lead.")
    text: MessageText


class Task(BaseModel):
    id: Id
    title: str
    poster: Who
    assignee: Who
    parent_id: str | None = None
    status: TaskStatus = "pending"
    awaits_review: bool = Field(False, description="In managed mode: done, and not yet accepted by the lead.")
    result_ref: str | None = None
    note: str = ""


class PublishedFile(BaseModel):
    path: str = Field(max_length=4_096, description="In its author's workspace.")
    size: int = Field(ge=0, le=MAX_FILE_BYTES)
    digest: Digest


class Output(BaseModel):
    id: Id
    at: Moment
    author: Who
    kind: Literal["finding", "result", "report"] = Field(description="For teammates, for a task, or for the owner.")
    text: str
    file: PublishedFile | None = Field(None, description="A copy, made when it was published.")


class Check(BaseModel):
    id: Id
    setter: Who
    member: Who
    instruction: str
    schedule: Schedule
    once_at: Moment | None = Field(None, description="Set if it is made only once.")


class Seat(Coded):
    """A member in one run."""

    member: Who
    digital_human_id: str | None = Field(description="Null if it is on another computer.")
    is_lead: bool
    run_id: str | None = Field(description="Its own part of the run, with its steps. Null if it has none.")
    state: SeatState
    doing: str = Field(description="The call that it is making, what it waits for, or how its last turn ended.")
    unread: int
    usage: Usage


class Board(BaseModel):
    seats: list[Seat]
    tasks: list[Task] = Field(description="The oldest first.")
    checks: list[Check]
    messages_sent: int
    deadline_at: datetime
