"""Conversations. Each message begins a turn, which is a run."""

import re
from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, Field, model_validator

from deskhand_contracts.boards import MessageText
from deskhand_contracts.common import Id, Input, Label, Paging
from deskhand_contracts.recordings import Recording
from deskhand_contracts.runs import Run
from deskhand_contracts.teams import TeamName
from deskhand_sentences.coded import Coded

UNTITLED = "New conversation"

Author = Literal["owner", "assistant", "member", "deskhand"]


def _one_visible_name(name: str) -> str:
    if not re.fullmatch(r"[^./\\\s][^/\\]*", name) or not name.isprintable():
        raise ValueError("must be one folder's name, with no slash and no dot at its start")
    return name.strip()


class NewConversation(Input):
    operate: bool = Field(False, description="Lets it create, change, run and ask about Digital Humans and teams.")
    workspace: Label | None = Field(None, description="A workspace's id or name.")
    digital_human_id: Id | None = Field(None, description="Talk to this one, with its own login, memory and guards.")
    run_id: Id | None = Field(None, description="The run of that one to talk about. By default, its last report.")

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        if self.digital_human_id and (self.operate or self.workspace):
            raise ValueError("a Digital Human has its own workspace, and cannot operate Deskhand")
        if self.run_id and not self.digital_human_id:
            raise ValueError("'run_id' goes with 'digital_human_id'")
        return self


class ConversationChange(Input):
    """Only the keys that are given change."""

    title: Label | None = None
    operate: bool | None = None


class ConversationFilter(Paging):
    digital_human_id: Id | None = None


class Collaboration(BaseModel):
    team_id: str
    run_id: str = Field(description="The team's run, which has the board and the outputs.")
    name: str
    state: Literal["working", "waiting", "idle", "ended"]
    is_kept: bool


class Conversation(BaseModel):
    id: str
    title: str
    workspace_id: str
    operate: bool
    digital_human_id: str | None = Field(description="The one that it is with, if any.")
    about_run_id: str | None
    speaker_id: str = Field(description="The Digital Human whose login, budget and model it uses: that, or its own.")
    speaker: str
    state: Literal["idle", "running", "waiting"]
    collaboration: Collaboration | None = Field(description="The latest.")
    created_at: datetime


class NewConversationMessage(Input):
    text: MessageText
    stream: bool = Field(False, description="Has the reply grow in the list of messages, as the model writes it.")


class ConversationMessage(Coded):
    id: str
    at: datetime
    author: Author = Field(description="The replies are the `assistant`'s. `deskhand` notes what the owner did.")
    name: str | None = Field(description="A member's.")
    text: str
    run_id: str | None = Field(description="The turn that reads it or, for a reply, writes it.")
    state: Literal["read", "queued", "dropped"] = Field("read", description="`dropped` was stopped while queued.")
    run: Run | None = Field(None, description="For a reply: its turn.")
    doing: str = Field("", description="For a reply that is not finished: the call that is being made.")
    recording: Recording | None = None


class Keeping(Input):
    name: TeamName | None = None


class FolderName(BaseModel):
    name: Annotated[str, AfterValidator(_one_visible_name)] = Field(
        "package", max_length=100, description="If it is taken, it gets a number."
    )
