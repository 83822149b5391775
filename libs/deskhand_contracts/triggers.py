"""Triggers that wait for an event, and the deliveries that they take in."""

import re
from datetime import datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field, JsonValue, StringConstraints

from deskhand_contracts.common import Id, Input, Label, Paging
from deskhand_dhp.fields import WebAddress
from deskhand_dhp.filters import Filter
from deskhand_dhp.patterns import compiled_glob
from deskhand_dhp.timing import Interval
from deskhand_sentences.coded import Coded

HOOKS = "/hooks"

EventType = Literal["webhook", "file", "rss", "webpage"]
DeliveryState = Literal["waiting", "started", "filtered", "ignored", "refused", "discarded"]
Line = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000, pattern=r"^[^\x00-\x1f]*$")
]


def hook_path(text: str) -> str:
    """People paste it with the slashes, or with all of its address."""
    path = f"/{text.strip()}".rpartition(f"{HOOKS}/")[2].strip("/")
    if not re.fullmatch(r"[\w-][\w.-]*(/[\w-][\w.-]*)*", path) or len(path) > 200:
        raise ValueError("a hook's path is letters, digits, '-', '_', '.' and '/'")
    return path


def _glob(pattern: str) -> str:
    compiled_glob(pattern)
    return pattern


class TriggerChange(Input):
    """Only the keys that are given change. Null takes a key back to the package's, and a secret to a new one."""

    enabled: bool | None = None
    path: Line | None = Field(None, description="A webhook's, under /hooks. For files, the folder.")
    secret: Line | None = Field(None, repr=False)
    pattern: Annotated[Line, AfterValidator(_glob)] | None = Field(None, description="For files, such as `**/*.csv`.")
    url: WebAddress | None = Field(None, max_length=2000)
    selector: Line | None = Field(None, description="The part of the web page to watch.")
    every: Interval | None = Field(None, description="How often a feed or a page is read.")
    filters: list[Filter] | None = Field(None, max_length=50, description="Replaces the package's.")


class NewTrigger(TriggerChange):
    target_id: Id = Field(description="A Digital Human's or a team's.")
    type: EventType
    name: Label | None = None


class Target(BaseModel):
    target_id: Id


class EventTrigger(Coded):
    id: str
    target_id: str
    name: str
    type: EventType
    is_own: bool = Field(description="The owner added it. One of the package's can be turned off, and not removed.")
    enabled: bool
    path: str | None
    pattern: str | None
    url: str | None
    selector: str | None
    every: str | None
    filters: list[Filter]
    address: str | None = Field(description="Where a webhook's sender posts.")
    secret: str | None = Field(repr=False)
    problems: list[str]
    checked_at: datetime | None = Field(description="When it last worked.")
    waiting: int = Field(description="How many of its deliveries wait for a run.")


class Delivery(Coded):
    id: str
    target_id: str
    trigger_id: str
    name: str = Field(description="Its trigger's.")
    type: EventType
    event: str | None = Field(description="What kind of event the sender calls it, or what happened to the file.")
    at: datetime
    state: DeliveryState
    reason: str | None = Field(description="Why it has not run.")
    run_id: str | None
    run_status: str | None = Field(None, description="Null if it has no run, or that was deleted.")
    repeats: int = Field(description="How often it came again.")
    replay_of: str | None


class DeliveryDetail(Delivery):
    payload: JsonValue


class DeliveryFilter(Paging, Target):
    trigger_id: Id | None = None
    state: DeliveryState | None = None
