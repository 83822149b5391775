"""Shapes that every service uses."""

import json
from datetime import UTC, datetime
from typing import Annotated, Generic, TypeVar

from pydantic import AwareDatetime, BaseModel, Field, JsonValue, StringConstraints

from deskhand_dhp.findings import Finding
from deskhand_sentences.coded import Coded

MAX_DEPTH = 64
"""How deep JSON from outside may be nested. Much deeper, and it could be stored but not read back."""

Item = TypeVar("Item")

Label = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=200, pattern=r"^[^\x00-\x1f\x7f]*$"),
]
Id = Annotated[str, StringConstraints(pattern=r"^[a-z0-9_]{1,64}$")]
# Near the calendar's ends, a time cannot be moved to another zone.
Moment = Annotated[AwareDatetime, Field(gt=datetime(1970, 1, 1, tzinfo=UTC), lt=datetime(9000, 1, 1, tzinfo=UTC))]


class Input(BaseModel, extra="forbid", allow_inf_nan=False):
    """What a caller sends. A misspelled key is an error, not a silent no-op."""


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    next: str | None = Field(None, description="Pass as `after` to get the older items.")


class Paging(BaseModel):
    limit: int = Field(50, ge=1, le=500)
    after: Id | None = None


class ShortPaging(BaseModel):
    """For a list that is short by its nature."""

    limit: int | None = Field(None, ge=1, le=500, description="Without it, the list comes whole.")
    after: int = Field(0, ge=0)


class Problem(Coded):
    """An error, as in RFC 9457."""

    type: str = "about:blank"
    title: str
    status: int
    detail: str
    errors: list[Finding] = []


class ErrorShape(BaseModel):
    """An error in one line, for callers that do not expect a problem."""

    error: str


class RevisionWait(BaseModel):
    after: str | None = None
    wait: float = Field(30, ge=0, le=300, description="Seconds to wait at most.")


class Revision(BaseModel):
    revision: str


class Health(BaseModel):
    status: str
    version: str


class Diagnosis(Coded):
    """One thing that `deskhand doctor` looked at."""

    subject: str
    ok: bool
    detail: str
    remedy: str | None = None


def compact_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def depth_of(value: object) -> int:
    depth, level = 0, [value]
    while nested := [item for item in level if isinstance(item, dict | list)]:
        depth += 1
        level = [inner for item in nested for inner in (item.values() if isinstance(item, dict) else item)]
    return depth


def well_formed(value: object) -> JsonValue:
    """Replaces what JSON and UTF-8 cannot carry, such as the half of an emoji that `.slice()` leaves."""
    parsed: JsonValue = json.loads(compact_json(value).encode(errors="replace"), parse_constant=lambda _: None)
    return parsed


def cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}…"
