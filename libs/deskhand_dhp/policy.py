"""The `deskhand` block of a spec. The owner can set the same block on an installed package."""

import json
from collections.abc import Sequence
from datetime import timedelta
from pathlib import PurePosixPath
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, JsonValue, PositiveInt, model_validator

from deskhand_dhp.fields import FilledText, InnerPath, Name, Scalar, Section, Text, WebAddress, plain_number
from deskhand_dhp.timing import Pause, parse_interval
from deskhand_sentences.catalogue import Say

ITEM = "{item}"
"""In a request or a check, this stands for the item's id."""

_DEFAULT_PORTS = {"http": 80, "https": 443}


def origin_of(url: str) -> str:
    """Scheme, host and port, spelled as a browser spells them."""
    address = urlsplit(url)
    host = (address.hostname or "").encode("idna").decode()
    port = "" if address.port in (None, _DEFAULT_PORTS.get(address.scheme)) else f":{address.port}"
    return f"{address.scheme}://{f'[{host}]' if ':' in host else host}{port}"


def _origin(url: str) -> str:
    address = urlsplit(url)
    if "*" in url:
        raise ValueError("an origin is not a pattern: name each one")
    if address.path.strip("/") or address.query:
        raise ValueError(f"an origin has no path: write {origin_of(url)}")
    return origin_of(url)


def _listed(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


Origin = Annotated[WebAddress, AfterValidator(_origin)]


def is_a_cap(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value <= 10**9 and value % 1 == 0


def _cap(value: Any) -> Any:
    """A number, or the key of a setting."""
    if is_a_cap(value := plain_number(value)):
        return int(value)
    if isinstance(value, int | float):
        raise ValueError(Say.NOT_A_CAP())
    return value


class Rule(Section, extra="forbid"):
    """A misspelled guard would be no guard, so here an unknown key is an error."""


class RequestPattern(Rule):
    method: Annotated[Name, AfterValidator(str.upper)] = "POST"
    url: FilledText
    body: Any

    def __str__(self) -> str:
        body = f" with {json.dumps(self.body, ensure_ascii=False, sort_keys=True)}" if self.body else ""
        return f"{self.method} {self.url}{body}"


class Read(RequestPattern):
    """A request that looks like a write and only reads, or signs in."""

    body: dict[str, JsonValue] = Field(default_factory=dict)
    only: Literal["queries", "background"] | None = None

    def __str__(self) -> str:
        return super().__str__() + (f" (only {self.only})" if self.only else "")


class ActionRequest(RequestPattern):
    body: dict[str, JsonValue] | list[JsonValue] = Field(default_factory=dict)
    other_fields: list[Text] | None = None

    @property
    def names_an_item(self) -> bool:
        return ITEM in str(self)


class SignedIn(Rule):
    url: WebAddress
    selector: FilledText


class Verify(Rule):
    script: InnerPath | None = None
    params: dict[str, JsonValue] = Field(default_factory=dict)
    url: WebAddress | None = None
    text: FilledText | None = None
    selector: FilledText | None = None
    row: Annotated[Sequence[FilledText], BeforeValidator(_listed)] = Field([], max_length=20)
    page_says: FilledText | None = None
    list: Name | None = None
    field: Name | Sequence[Name] | None = None
    expect: Literal["present", "absent"] = "present"
    when: dict[str, Scalar] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _is_one_check(self) -> Self:
        if bool(self.script) == bool(self.url):
            raise ValueError("needs either a 'url' or a 'script'")
        if self.reads_a_page and (self.script or self.list or self.field):
            raise ValueError("'text' and 'selector' are for a page at a 'url', and 'list' and 'field' for JSON")
        if self.url and not (self.reads_a_page or self.list or self.field):
            raise ValueError("needs what to look for: 'text', 'selector', or 'list' and 'field'")
        if self.reads_a_page and not self.row and ITEM not in f"{self.url} {self.text} {self.selector}":
            raise ValueError(f"would be the same for every item: put {ITEM} in its 'url', 'text' or 'selector'")
        return self

    @property
    def reads_a_page(self) -> bool:
        return bool(self.text or self.selector or self.row)

    @property
    def fields(self) -> Sequence[str | None]:
        """One for each part of the key. None is the entry itself."""
        return [self.field] if self.field is None or isinstance(self.field, str) else self.field


class Action(Rule):
    """A script that may write, or a kind of request that may be sent."""

    script: InnerPath | None = None
    name: Name | None = None
    request: Annotated[list[ActionRequest], BeforeValidator(_listed)] = Field(default_factory=list, max_length=20)
    key: Annotated[list[Name], BeforeValidator(_listed)] = Field(default_factory=list)
    max_per_run: Annotated[int | Name | None, BeforeValidator(_cap)] = None
    again_after: Pause | None = None
    writes: PositiveInt = 1
    verify: Annotated[list[Verify], BeforeValidator(_listed)] = Field(default_factory=list)
    learn_verify: bool = False

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        if bool(self.script) == bool(self.request):
            raise ValueError("needs either a 'request' or a 'script'")
        if self.request and not self.name:
            raise ValueError("needs a 'name', which people see and the ledger files it under")
        if self.request and (self.key or self.writes != 1 or any(verify.when for verify in self.verify)):
            raise ValueError(f"'key', 'writes' and 'when' are for a script. In a 'request', {ITEM} marks the item")
        return self

    @property
    def label(self) -> str:
        """Its name, or else that of its script's folder."""
        path = PurePosixPath(self.script or "")
        return self.name or (path.parent.name if path.stem == "index" else "") or path.stem

    @property
    def names_an_item(self) -> bool:
        return bool(self.key) or any(request.names_an_item for request in self.request)

    @property
    def pause(self) -> timedelta | None:
        return parse_interval(self.again_after, shortest=timedelta(0)) if self.again_after else None


class ItemRule(Rule):
    """How a lesson chooses what to do with an item."""

    by: Literal["model", "all", "words"]
    words: dict[Name, Annotated[list[FilledText], BeforeValidator(_listed)]] = Field(default_factory=dict)


class Policy(Rule):
    routine: InnerPath | None = None
    item_rule: ItemRule | None = None
    act_when: Name | None = None
    origins: list[Origin] | None = None
    reads: list[Read] | None = None
    signed_in: SignedIn | None = None
    actions: list[Action] | None = None

    def under(self, owners: "Policy") -> "Policy":
        """This policy, with each key that the owner has set replaced by theirs."""
        return self.model_copy(update={key: value for key, value in owners if value is not None})
