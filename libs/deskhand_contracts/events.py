"""What happens in a run. Its events, in order, are its transcript."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, Field, JsonValue

from deskhand_contracts.boards import Check, MessageKind, Output, Task, Who
from deskhand_contracts.commands import PageView
from deskhand_contracts.memory import MemoryChange
from deskhand_contracts.runs import (
    Answer,
    DeciderName,
    QuestionKind,
    QuestionPart,
    ReportFile,
    Status,
    Trigger,
    UndecidedItem,
    Usage,
)
from deskhand_contracts.targets import ShownStep
from deskhand_contracts.writes import Write
from deskhand_sentences.coded import Coded

Actor = Literal["owner", "scheduler", "runtime", "model", "routine"]
ReportType = Literal["run_complete", "run_skipped", "run_failed", "milestone", "output", "escalation"]


class CurrentItem(BaseModel):
    """The item that a lesson is working on, and what was chosen for it. No other write may leave meanwhile."""

    id: str
    actions: list[str]


class Call(BaseModel):
    id: str
    tool: str
    args: dict[str, JsonValue]
    fault: str | None = Field(None, description="Why the decider's arguments could not be read.")
    item: CurrentItem | None = None


class Triggered(BaseModel):
    type: Literal["triggered"] = "triggered"
    trigger: Trigger


class Told(BaseModel):
    """The runtime said something to the model."""

    type: Literal["told"] = "told"
    text: str


class Decided(BaseModel):
    type: Literal["decided"] = "decided"
    decider: DeciderName
    text: str = ""
    calls: list[Call] = []
    model: str | None = None
    usage: Usage = Usage()
    verbatim: str | None = Field(None, description="The model's reply, as it must be sent back to it.")


class Returned(Coded):
    """A call's result. If it is not ok, the value is the error's text."""

    type: Literal["returned"] = "returned"
    call_id: str
    ok: bool = True
    value: JsonValue = None
    notes: list[str] = []
    url: str | None = Field(None, description="Where the browser was afterwards.")
    view: PageView | None = None
    image: str | None = Field(None, description="A picture in the workspace, for the model to look at.")
    served_links: list[str] = Field([], description="Digests of the addresses that it brought, which are not made up.")
    steps: list[ShownStep] = Field([], description="What a model did in the page, for a lesson to learn from.")


class Shown(BaseModel):
    """What the owner did in the live view."""

    type: Literal["shown"] = "shown"
    steps: list[ShownStep]


class Judged(BaseModel):
    """The model or the owner has chosen what to do with one item."""

    type: Literal["judged"] = "judged"
    key: str
    fingerprint: str
    answer: dict[str, str] | None = Field(description="Null if the model's reply was of no use.")
    model: str | None = None
    usage: Usage = Usage()


class HandedOver(Coded):
    type: Literal["handed_over"] = "handed_over"
    note: str
    item: CurrentItem | None = Field(None, description="If a lesson's step no longer fits: all that is handed over.")
    texts: dict[str, str] = Field({}, description="What was to be typed for that item.")
    reason: str | None = Field(None, description="Which step that is.")
    other_fault: str | None = Field(None, description="One that mending this step does not put right.")


class Remembered(BaseModel):
    type: Literal["remembered"] = "remembered"
    change: MemoryChange
    staged: bool = Field(False, description="Made in rehearsal: it applies at the end, unless work was held.")


class Wrote(BaseModel):
    """A write, new or in a new state."""

    type: Literal["wrote"] = "wrote"
    write: Write
    result: Returned | None = Field(None, description="What an action's script returned.")


class Blocked(BaseModel):
    type: Literal["blocked"] = "blocked"
    origins: list[str]


class PassedAsReads(BaseModel):
    """Requests that look like writes, and left because the policy's `reads` cover them."""

    type: Literal["passed_as_reads"] = "passed_as_reads"
    requests: list[str]


class SignedIn(BaseModel):
    """The login had expired, and the runtime has signed in again."""

    type: Literal["signed_in"] = "signed_in"
    key: str
    origin: str


class Reported(Coded):
    type: Literal["reported"] = "reported"
    kind: ReportType
    text: str
    undecided: list[UndecidedItem] | None = None


class Notified(BaseModel):
    type: Literal["notified"] = "notified"
    channel: str | None
    title: str
    text: str
    files: list[ReportFile] = []


class Asked(Coded):
    """The run waits. After the answer, the call that asked is made again."""

    type: Literal["asked"] = "asked"
    key: str
    kind: QuestionKind = "decider"
    text: str
    choices: list[str] = []
    parts: list[QuestionPart] = []
    origin: str | None = None
    why: str | None = None
    writes: list[Write] = []


class Answered(BaseModel):
    type: Literal["answered"] = "answered"
    key: str
    answer: Answer


class Received(BaseModel):
    """A member's or a conversation's turn begins with its mail."""

    type: Literal["received"] = "received"
    mail: list[str]


class Limited(BaseModel):
    """A member has taken in words from another computer, or from a teammate that had."""

    type: Literal["limited"] = "limited"
    through: list[str] = Field(description="The members that they passed through. Each one's limit holds from now on.")


class Sent(BaseModel):
    type: Literal["sent"] = "sent"
    to: Who
    kind: MessageKind = "message"
    text: str


class Tasked(BaseModel):
    """A task, new or in a new state."""

    type: Literal["tasked"] = "tasked"
    task: Task
    before: Task | None = Field(None, exclude=True, description="The state that the change was made to.")


class Published(BaseModel):
    type: Literal["published"] = "published"
    output: Output


class Scheduled(BaseModel):
    type: Literal["scheduled"] = "scheduled"
    check: Check


class Unscheduled(BaseModel):
    type: Literal["unscheduled"] = "unscheduled"
    check_id: str


class TurnEnded(Coded):
    """A member's turn ends. Calls that it has not made by now are never made."""

    type: Literal["rested"] = "rested"
    failure: str | None = None


class Concluded(Coded):
    """A member's turn ends its team's run."""

    type: Literal["concluded"] = "concluded"
    status: Status
    reason: str | None = None
    summary: str = ""


class Ended(Coded):
    type: Literal["ended"] = "ended"
    status: Status
    reason: str | None = None


Event = Annotated[
    Triggered
    | Told
    | Decided
    | Returned
    | Shown
    | Judged
    | HandedOver
    | Remembered
    | Wrote
    | Blocked
    | PassedAsReads
    | SignedIn
    | Reported
    | Notified
    | Asked
    | Answered
    | Received
    | Limited
    | Sent
    | Tasked
    | Published
    | Scheduled
    | Unscheduled
    | TurnEnded
    | Concluded
    | Ended,
    Field(discriminator="type"),
]


class Step(BaseModel):
    """An event, with who caused it and when."""

    id: str
    run_id: str = Field(description="In a team's run, that of the member's part.")
    at: datetime
    actor: Actor
    event: Event
    has_screenshot: bool = Field(False, description="Its page was pictured.")
