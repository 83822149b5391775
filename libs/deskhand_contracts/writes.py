"""Writes: what a run sent, or would have sent, and what came of it."""

from collections.abc import Iterable
from datetime import datetime
from enum import StrEnum
from typing import Literal

from pydantic import BaseModel, Field, JsonValue, computed_field

from deskhand_dhp.policy import Read

PageKind = Literal["current", "clean", "action"]
SHELL, MCP = "SHELL", "MCP"
"""The `method` of a write that is a shell command, or a call to an MCP server."""

WriteState = Literal["held", "refused", "sent", "verified", "failed", "unknown"]


class Mode(StrEnum):
    """From the strictest."""

    REHEARSE = "rehearse"
    ASK = "ask"
    ACT = "act"


class JournalEntry(BaseModel):
    """One request that is not a read, with its secrets hidden."""

    id: str
    call_id: str
    method: str
    url: str
    body: str = ""
    fingerprint: str
    as_read: Read | None = Field(description="The rule that marking it as a read adds, if a safe one can be drafted.")
    background: bool = Field(description="The page sent it by itself: no script, click or key caused it.")
    page: PageKind = Field("current", description="Whether it is the work of the call's own clean page.")
    fate: Literal["held", "refused", "not_sent", "no_reply", "answered"]
    status: int | None = Field(None, description="The site's answer.")
    reason: str | None = None

    @property
    def by_action(self) -> bool:
        return self.page == "action"

    @property
    def may_have_left(self) -> bool:
        return self.fate in ("no_reply", "answered")

    @property
    def is_in_doubt(self) -> bool:
        """A gateway's 502 may come after the site has committed."""
        return self.fate == "no_reply" or (self.status or 0) >= 500

    def __str__(self) -> str:
        return f"{self.method} {self.url} {self.body}".strip()


def has_sent(entries: Iterable[JournalEntry]) -> bool:
    return any(entry.may_have_left and not entry.background for entry in entries)


class Write(BaseModel):
    """One call of an action, or one other request. The runtime sets its state, never the model."""

    id: str
    run_id: str
    call_id: str
    at: datetime
    state: WriteState
    detail: str = ""
    script: str | None = None
    params: dict[str, JsonValue] = {}
    action: bool = Field(False, description="Whether the script is a declared action.")
    item: str | None = Field(None, description="The action's key.")
    requests: list[JournalEntry] = []
    blocks: bool = Field(False, description="It keeps this item, or this request, from being sent again.")
    result_lost: bool = Field(False, description="It arrived, but its call broke off. Its run may not repeat it.")
    allowed: bool = Field(False, description="The owner has said yes to it, and it has not been sent yet.")

    @computed_field  # type: ignore[prop-decorator]
    @property
    def method(self) -> str | None:
        return self.requests[0].method if self.requests else None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def url(self) -> str | None:
        return self.requests[0].url if self.requests else None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def body(self) -> str | None:
        return self.requests[0].body if self.requests else None

    @property
    def is_a_request(self) -> bool:
        return self.method not in (SHELL, MCP)

    @property
    def is_background(self) -> bool:
        return any(request.background for request in self.requests)

    @property
    def subject(self) -> str:
        """Equal for two tries at the same thing."""
        if self.item is not None:
            return f"{self.script} {self.item}"
        return self.requests[0].fingerprint if self.requests else self.id

    def but(self, **changes: object) -> "Write":
        return self.model_copy(update=changes)
