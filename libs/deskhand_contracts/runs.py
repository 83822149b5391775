"""Runs and their questions."""

from datetime import datetime
from enum import StrEnum
from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, JsonValue, StringConstraints, model_validator

from deskhand_contracts.common import Id, Input, Label, Paging
from deskhand_contracts.triggers import EventType
from deskhand_contracts.writes import Mode, Write
from deskhand_sentences.catalogue import Say
from deskhand_sentences.coded import Coded

DeciderName = Literal["model", "routine"]
QuestionKind = Literal["decider", "login", "code", "approval", "doubt"]
QuestionStatus = Literal["open", "answered", "expired", "withdrawn"]
Reply = Annotated[str, StringConstraints(strip_whitespace=True, max_length=20_000)]


class Status(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    WAITING = "waiting"
    SUCCEEDED = "succeeded"
    SKIPPED = "skipped"
    FAILED = "failed"
    STOPPED = "stopped"


BUSY = (Status.QUEUED, Status.RUNNING)
UNFINISHED = (*BUSY, Status.WAITING)
STOPPED_BY_THE_OWNER = Say.STOPPED_BY_THE_OWNER()


def is_team(id: str | None) -> bool:
    return id is not None and id.startswith("team_")


def is_conversation(id: str) -> bool:
    return id.startswith("conv_")


def is_team_run(id: str) -> bool:
    return id.startswith("trun_")


class Trigger(BaseModel):
    type: Literal["manual", "schedule", "message", "mail", "host", "demonstration", "decision"] | EventType = Field(
        description="A conversation's turn begins with the owner's `message`, or with `mail` from its collaboration. "
        "A joined team's run is started by its `host`. A `demonstration` is what the owner did in the live view. "
        "A `decision` is the owner's choice for items that a run left undecided."
    )
    schedule: str | None = None
    due_at: datetime | None = None
    input: JsonValue = None
    started_by: str | None = Field(None, description="A token or a conversation, if it has less than the owner's say.")
    name: str | None = Field(None, description="This and the rest are for a run that an event started.")
    delivery_id: str | None = None
    event: str | None = None
    payload: JsonValue = Field(None, description="Data from outside, which nobody has checked.")

    def without_content(self) -> "Trigger":
        return self.model_copy(update={"input": None, "payload": None})


class Usage(BaseModel):
    steps: int = Field(0, description="Tool calls made.")
    model_requests: int = 0
    input_tokens: int = Field(0, description="Cached ones included.")
    cached_tokens: int = 0
    output_tokens: int = 0
    estimated_tokens: int = Field(0, description="How many of these are estimates, for want of the provider's count.")
    usd: float = Field(0, description="For models whose price is known.")
    seconds: float = Field(0, description="Time at work. Waiting does not count.")

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(**{name: value + getattr(other, name) for name, value in self})


class ReportFile(BaseModel):
    run_id: str = Field(description="In a team's run, that of the member's part.")
    name: str
    size: int


class Run(Coded):
    id: str
    digital_human_id: str | None = Field(description="Null for a team's run.")
    team_id: str | None = None
    team_run_id: str | None = Field(None, description="Set for a member's part in a team's run.")
    conversation_id: str | None = Field(None, description="Set for a conversation's turn, and for its collaboration.")
    status: Status
    reason: str | None = Field(description="Why it waits, or was skipped, failed or stopped.")
    report: str = Field(description="Markdown: the ledger's count, the decider's words, and the list of the writes.")
    words: str = Field(description="The decider's part of the report, which nothing confirms.")
    files: list[ReportFile] = Field([], description="Those that its reports and messages carry.")
    mode: Mode | None = Field(description="Null until it starts, and for a team's run.")
    writes: list[Write]
    background: list[Write] = Field(description="What pages sent, or tried to, by themselves.")
    blocked_origins: list[str]
    passed_as_reads: list[str] = Field([], description="What left in spite of the mode, since `reads` covers it.")
    trigger: Trigger
    usage: Usage
    created_at: datetime
    ended_at: datetime | None
    picture: str | None = Field(None, description="If it failed: the last of its calls whose failure has a screenshot.")
    has_steps: bool = Field(True, description="False once its transcript has been deleted for its age.")


class RunRequest(Input):
    input: JsonValue = Field(None, description="A brief for this run alone.")


class Wait(BaseModel):
    wait: float = Field(0, ge=0, description="Seconds to hold the reply while the run is queued or running.")


class RunFilter(Paging):
    status: Status | None = None


class QuestionPart(BaseModel, coerce_numbers_to_str=True):
    question: str
    choices: list[str] = []


class UndecidedItem(BaseModel, coerce_numbers_to_str=True):
    id: Label
    title: str = Field(max_length=500)
    choices: list[Label] = Field(min_length=1, max_length=6)


class Undecided(UndecidedItem):
    """An item that a run has left for the owner to decide."""

    digital_human_id: str
    choice: str | None = Field(description="Set while the owner's choice waits for a run that is going to end.")


class UndecidedFilter(BaseModel):
    digital_human_id: Id | None = None


class Decisions(Input):
    decided: dict[Label, Label] = Field(
        min_length=1, description="By each item's id, one of its choices or `Leave it`."
    )


class Picture(Coded):
    call_id: str = Field(description="The last part of its address.")
    step: str = Field(description="What was being done.")
    is_of_a_failure: bool
    write_ids: list[str] = Field([], description="The writes from this step until the next picture.")


class Choice(Input):
    choice: Reply | None = None
    text: Reply | None = None

    def __str__(self) -> str:
        return "\n".join(part for part in (self.choice, self.text) if part)


# The choices of Deskhand's own questions. Programs answer with them, so they never change.
YES, NO, NOT_NOW, ALWAYS = "Yes", "No", "Not now", "Always"
ARRIVED, DID_NOT_ARRIVE = "Yes, it went through", "No, it did not"
LEAVE_IT = "Leave it"
SIGNED_IN, GO_ON = "I have signed in", "Go on without signing in"


class Answer(Choice):
    answers: list[Choice] = Field([], description="For a question with parts: one for each.")

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not (self.choice or self.text or self.answers):
            raise ValueError("give a 'choice' or a 'text'")
        return self


class Question(Coded):
    id: str
    run_id: str = Field(description="For a member's question, the team's run.")
    digital_human_id: str
    team_id: str | None
    member: str | None = Field(description="Its name in that team.")
    status: QuestionStatus
    kind: QuestionKind = Field(description="Asked by the decider, for a login or a code, before a write, or in doubt.")
    text: str
    choices: list[str]
    parts: list[QuestionPart]
    origin: str | None = Field(description="For a login: where to sign in.")
    why: str | None = Field(None, description="For a login: why Deskhand could not sign in by itself.")
    writes: list[Write] = Field([], description="Those that it is about, if each has a `label`.")
    answer: Answer | None
    asked_at: datetime
    expires_at: datetime | None


class QuestionFilter(Paging):
    status: QuestionStatus | None = None
    digital_human_id: Id | None = None
    team_id: Id | None = None
    run_id: Id | None = None
