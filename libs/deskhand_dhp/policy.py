"""The `deskhand` block of a spec. The owner can set the same block on an installed package."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, JsonValue, PositiveInt

from deskhand_dhp.fields import FilledText, InnerPath, Name, Scalar, Section, WebAddress, plain_number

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


class Rule(Section, extra="forbid"):
    """A misspelled guard would be no guard, so here an unknown key is an error."""


class Read(Rule):
    """A request that looks like a write and only reads, or signs in."""

    method: Annotated[Name, AfterValidator(str.upper)] = "POST"
    url: FilledText
    body: dict[str, JsonValue] = Field(default_factory=dict)


class SignedIn(Rule):
    url: WebAddress
    selector: FilledText


class Verify(Rule):
    script: InnerPath
    params: dict[str, JsonValue] = Field(default_factory=dict)
    list: Name | None = None
    field: Name | Sequence[Name] | None = None
    expect: Literal["present", "absent"] = "present"
    when: dict[str, Scalar] = Field(default_factory=dict)

    @property
    def fields(self) -> Sequence[str | None]:
        """One for each part of the key. None is the entry itself."""
        return [self.field] if self.field is None or isinstance(self.field, str) else self.field


class Action(Rule):
    script: InnerPath
    name: Name | None = None
    key: Annotated[list[Name], BeforeValidator(_listed)] = Field(default_factory=list)
    max_per_run: Annotated[Annotated[int, Field(ge=0, le=10**9)] | Name | None, BeforeValidator(plain_number)] = None
    writes: PositiveInt = 1
    verify: Annotated[list[Verify], BeforeValidator(_listed)] = Field(default_factory=list)


class Policy(Rule):
    routine: InnerPath | None = None
    act_when: Name | None = None
    origins: list[Origin] | None = None
    reads: list[Read] | None = None
    signed_in: SignedIn | None = None
    actions: list[Action] | None = None

    def under(self, owners: "Policy") -> "Policy":
        """This policy, with each key that the owner has set replaced by theirs."""
        return self.model_copy(update={key: value for key, value in owners if value is not None})
