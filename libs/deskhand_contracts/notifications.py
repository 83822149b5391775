"""Notifications, and the channels that carry them."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, Field, StringConstraints

from deskhand_contracts.common import Input, Label, Paging
from deskhand_dhp.spec import ChannelKind
from deskhand_sentences.coded import Coded

NotificationKind = Literal["result", "message", "question", "alert"]
Hidden = Annotated[str, StringConstraints(strip_whitespace=True, max_length=4000, pattern=r"^[^\x00-\x1f]*$")]


class NewChannel(Input):
    address: Hidden = Field(
        repr=False, description="A chat robot's webhook, any other web address, or one of apprise's."
    )
    secret: Hidden = Field("", repr=False, description="A robot's or a webhook's signing secret, or an email password.")
    name: Label | None = Field(None, description="By default, its kind.")
    is_default: bool | None = Field(None, description="By default, true for the first.")


class ChannelChange(Input):
    name: Label | None = None
    is_default: bool | None = None


class Channel(BaseModel):
    id: str
    name: str
    kind: ChannelKind | Literal["other"]
    place: str = Field(description="As much of its address as is no secret.")
    is_default: bool


class Audience(Input):
    """Who hears of a run's result."""

    system: bool = Field(True, description="The console, and the default channels.")
    channels: list[Label] = Field([], max_length=20, description="By name, or by kind.")
    only_if_notable: bool = Field(
        False, description="Only of a run that failed, or that changed something in a system."
    )


class Sending(BaseModel):
    channel: str
    state: Literal["waiting", "sent", "failed"]
    tries: int
    problem: str | None


class Notification(Coded):
    id: str
    at: datetime
    kind: NotificationKind
    subject_id: str = Field(description="A Digital Human's or a team's.")
    title: str
    text: str
    path: str = Field(description="Its page in the console.")
    is_read: bool
    sendings: list[Sending]


class NotificationFilter(Paging):
    unread: bool = False
