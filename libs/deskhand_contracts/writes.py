"""Writes: what a run sent, or would have sent, and what came of it."""

from collections.abc import Iterable
from datetime import datetime
from enum import StrEnum
from typing import Literal

from pydantic import BaseModel, Field, JsonValue, computed_field

from deskhand_contracts.common import Input, compact_json
from deskhand_contracts.links import has_an_order, says_it_reads
from deskhand_contracts.requests import MESSAGE_TYPE, WEBSOCKET, WebRequest
from deskhand_dhp.policy import Read
from deskhand_sentences.coded import Coded

PageKind = Literal["current", "clean", "action"]
SHELL, MCP = "SHELL", "MCP"
"""The `method` of a write that is a shell command, or a call to an MCP server."""

WriteState = Literal["held", "refused", "sent", "verified", "failed", "unknown"]
Cause = Literal["click", "script", "load", "page"]
"""`load` is what a page asks for in order to show itself, and `page` all else that it sends by itself."""
Rejection = Literal["error", "sign_in", "unclear"]


class Reason(StrEnum):
    """Why a write is in its state. The guards go by this, and never by the sentence in `detail`."""

    REHEARSAL = "rehearsal"
    KEPT_BACK = "kept_back"
    NEEDS_YES = "needs_yes"
    REPEATS = "repeats"
    ITEM_IS_ALIKE = "item_is_alike"
    LIKE_ONE_IN_DOUBT = "like_one_in_doubt"
    LIKE_ONE_DECLINED = "like_one_declined"
    NEW_KIND = "new_kind"

    ONLY_ACTIONS = "only_actions"
    AMBIGUOUS = "ambiguous"
    OTHER_ITEM = "other_item"
    WITH_ANOTHER = "with_another"
    SPELLED_OTHERWISE = "spelled_otherwise"
    NO_KEY = "no_key"
    DONE_ALREADY = "done_already"
    MAY_HAVE_ARRIVED = "may_have_arrived"
    CAP_REACHED = "cap_reached"
    DECLINED = "declined"
    DECLINED_BEFORE = "declined_before"
    NOT_NOW = "not_now"
    CHANGED = "changed"
    NOTHING_SENT = "nothing_sent"

    CLAIMED = "claimed"
    NO_ANSWER = "no_answer"
    CUT_OFF = "cut_off"
    UNCLEAR_ANSWER = "unclear_answer"
    UNREADABLE = "unreadable"

    ANSWERED = "answered"
    OWNER_SAYS_ARRIVED = "owner_says_arrived"
    READ_BACK = "read_back"

    NOT_SENT = "not_sent"
    TURNED_AWAY = "turned_away"
    REJECTED = "rejected"
    PARTLY_SENT = "partly_sent"
    NOT_PROVEN = "not_proven"
    OWNER_SAYS_NOT_ARRIVED = "owner_says_not_arrived"


class Mode(StrEnum):
    """From the strictest."""

    REHEARSE = "rehearse"
    ASK = "ask"
    ACT = "act"


class Change(BaseModel):
    """A field of the page that was filled in, ticked or chosen."""

    label: str
    value: str
    name: str = Field("", description="Its name in the request, if it is in a form.")
    is_choice: bool = False


class StepDetails(BaseModel):
    """What the page showed of the step that sent a request. It is for people and for drafts: no guard goes by it."""

    id: str
    page: str
    label: str = Field("", description="The words of the button or link.")
    title: str = Field("", description="Of the row or the page that it is in.")
    titles: dict[str, str] = Field({}, description="Of the rows that were ticked, by their value.")
    changes: list[Change] = []
    shown: list[str] = Field([], description="The words of the request that the row or the page had too.")
    button: str = Field("", description="The name under which a form sends that button.")
    editable: list[str] = Field([], description="The names of the form's fields that a person sees.")


class JournalEntry(BaseModel):
    """One request that is not a read, with its secrets hidden."""

    id: str
    call_id: str
    method: str
    url: str
    body: str = ""
    fingerprint: str
    loose_fingerprint: str = Field("", description="Without the random values that the page did not show.")
    as_read: Read | None = Field(description="The rule that marking it as a read adds, if a safe one can be drafted.")
    background: bool = Field(description="The page sent it by itself: no script, click or key caused it.")
    page: PageKind = Field("current", description="Whether it is the work of the call's own clean page.")
    fate: Literal["held", "refused", "not_sent", "no_reply", "answered"]
    status: int | None = Field(None, description="The site's answer.")
    reason: str | None = None
    rejection: Rejection | None = Field(None, description="What its answer says, although its status is a good one.")
    has_verdict: bool = Field(False, description="The runner judged it, and so has it in the ledger already.")
    cause: Cause | None = None
    follows: str | None = Field(None, description="The request of the same step that this one only follows up.")
    shown_ids: dict[str, str] = Field({}, description="Its values that name something which the page showed.")
    is_query: bool = Field(False, description="A GraphQL query, or a command that can change nothing outside.")
    may_be_forged: bool = Field(False, description="The model's own code may have made it.")
    fields: dict[str, str | list[str]] | None = Field(None, description="Of its body, if that has any, cut short.")
    override: str | None = Field(None, description="The method that it asks to be taken for.")
    step: StepDetails | None = None
    action: str | None = Field(None, description="The name of the action that it is a request of.")
    part: int = Field(0, description="Which of that action's requests it is.")
    items: list[str] = []
    fault: str | None = Field(None, description="Why it cannot be told what it does.")
    asks_to_confirm: bool = Field(False, description='Its answer was a page that asks "Are you sure?".')
    continues: str | None = Field(None, description="The request that this one confirms, or that a 307 passed on.")

    def as_request(self) -> WebRequest:
        """As much of it as was kept."""
        body = self.body if self.fields is None else compact_json(self.fields)
        headers = {"X-HTTP-Method-Override": self.override} if self.override else {}
        kind = MESSAGE_TYPE if self.method == WEBSOCKET and self.as_read is None else ""
        return WebRequest(self.method, self.url, body.encode(errors="replace"), kind, headers=headers)

    @property
    def endpoint(self) -> str:
        return f"{self.method} {self.url.partition('?')[0]}"

    @property
    def operation(self) -> list[str]:
        return WebRequest(self.method, self.url, self.body.encode(errors="replace")).operation

    @property
    def was_taken(self) -> bool:
        return self.fate == "answered" and (self.status or 0) < 400 and self.rejection is None

    @property
    def by_action(self) -> bool:
        return self.page == "action"

    @property
    def may_have_left(self) -> bool:
        return self.fate in ("no_reply", "answered")

    @property
    def outcome_unknown(self) -> bool:
        """A gateway's 502 may come after the site has committed."""
        is_unclear = self.fate == "no_reply" or (self.status or 0) >= 500 or self.rejection == "unclear"
        return is_unclear and not self.is_query

    def __str__(self) -> str:
        return f"{self.method} {self.url} {self.body}".strip()


def has_sent(entries: Iterable[JournalEntry]) -> bool:
    return any(entry.may_have_left and not entry.background for entry in entries)


class ReadConfirmation(Input):
    confirm: bool = Field(False, description="Needed where nothing shows that the request only reads.")


class Write(Coded, frozen=True):
    """What an action did to one item, or one other request. The runtime sets its state, never the model."""

    id: str
    run_id: str
    call_id: str
    at: datetime
    state: WriteState
    reason: Reason | None = None
    detail: str = ""
    script: str | None = None
    params: dict[str, JsonValue] = {}
    action: bool = Field(False, description="Whether it is of a declared action.")
    name: str | None = Field(None, description="The action's name, if it has one.")
    pattern: str | None = Field(None, description="The action's first `request`, by which it is known if renamed.")
    label: str | None = Field(None, description="What it does, for people: the action's name, or a button's words.")
    title: str | None = Field(None, description="What the system calls its item.")
    page: str | None = Field(None, description="The address at which its script ran.")
    item: str | None = Field(None, description="The action's key.")
    requests: list[JournalEntry] = []
    blocks: bool = Field(False, description="It keeps this item, or this request, from being sent again.")
    result_lost: bool = Field(False, description="It arrived, but its call broke off. Its run may not repeat it.")
    unprovable: bool = Field(False, description="Its check passed before it was sent, and so can prove nothing.")
    allowed: bool = Field(False, description="The owner has said yes to it, and it has not been sent yet.")
    always: bool = Field(False, description="The owner has said that this very request may always be repeated.")
    released: bool = Field(False, description="The owner has lifted what it held back.")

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

    @computed_field  # type: ignore[prop-decorator]
    @property
    def seems_to_read(self) -> bool:
        """A page needed it in order to load, or a script sent it and it calls itself a query. A click is no proof."""
        if self.action or not self.requests or (request := self.requests[0]).as_read is None:
            return False
        if request.is_query and not request.may_be_forged:
            return True
        if request.cause == "script":
            words = request.operation
            return request.is_query or (says_it_reads(words) and not has_an_order(words))
        return request.cause == "load" and request.method != "GET" and not has_an_order(request.operation)

    @property
    def by_script(self) -> bool:
        """It is a call of a script that is an action."""
        return self.action and self.pattern is None

    @property
    def by_request(self) -> bool:
        """It is a request that matched an action."""
        return self.pattern is not None

    @property
    def own_requests(self) -> list[JournalEntry]:
        """Without the follow-ups, which are only listed with it."""
        return [it for it in self.requests if not self.by_request or it.action or it.continues]

    @property
    def named_item(self) -> str | None:
        """None too where the item is only the fingerprint of a request."""
        return None if self.by_request and not self.requests[0].items else self.item

    @property
    def is_done(self) -> bool:
        return self.state in ("sent", "verified") and not self.is_background

    @property
    def headline(self) -> str:
        """As in "Reject: Expense claim, taxi". Empty where only the request itself says what it is."""
        what = self.title or self.named_item
        return f"{self.label}: {what}" if self.label and what else self.label or ""

    @property
    def changes(self) -> list[Change]:
        if self.script:
            return [
                Change(label=name, value=it if isinstance(it, str) else compact_json(it))
                for name, it in self.params.items()
            ]
        return self.requests[0].step.changes if self.requests and self.requests[0].step else []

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
            return f"{self.script or self.name} {self.item} {self.requests[0].part if self.by_request else ''}"
        return self.requests[0].fingerprint if self.requests else self.id
