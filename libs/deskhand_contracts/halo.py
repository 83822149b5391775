"""The shapes of Halo's routes, which users' scripts expect."""

from typing import Generic, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, JsonValue
from pydantic.alias_generators import to_camel

from deskhand_contracts.common import ErrorShape

Data = TypeVar("Data")


class _Shape(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True)


class Success(_Shape, Generic[Data]):
    success: Literal[True] = True
    data: Data


class Failure(ErrorShape):
    success: Literal[False] = False


class AppSpec(_Shape):
    name: str
    version: str
    description: str
    type: Literal["automation"] = "automation"


class App(_Shape):
    id: str
    space_id: str
    spec: AppSpec
    status: Literal["active", "paused", "error", "needs_login", "waiting_user"]


class AppFilter(_Shape):
    space_id: str | None = Field(None, max_length=200, pattern=r"^[^\x00]*$")


class TriggerResult(_Shape):
    app_id: str
    run_id: str
    outcome: Literal["useful", "noop", "error", "skipped"]
    duration_ms: int
    final_text: str
    error_message: str | None


class ActivityFilter(_Shape):
    type: str | None = Field(None, description="`escalation`, `run_complete`, `run_skipped` or `run_error`.")
    limit: int = Field(50, ge=1, le=500)


class Part(_Shape):
    question: str
    choices: list[str]


class Content(_Shape):
    summary: str
    choices: list[str] = []
    questions: list[Part] = []


class PartResponse(_Shape):
    choice: str | None = None
    text: str | None = None


class UserResponse(PartResponse):
    answers: list[PartResponse] = []


class Entry(_Shape):
    id: str
    app_id: str
    run_id: str
    type: str
    ts: int = Field(description="Milliseconds since 1970.")
    content: Content
    user_response: UserResponse | None = None


class Team(_Shape):
    id: str
    name: str
    status: Literal["idle", "running", "waiting_user"]


class TeamBrief(_Shape):
    input: JsonValue = Field(None, description="A brief for this run alone.")


class TeamRun(_Shape):
    run_id: str | None
