"""A login: Playwright's storage state, with sessionStorage added."""

import re
import warnings
from base64 import b64encode
from datetime import datetime
from typing import Literal, Self

import pyotp
from pydantic import BaseModel, ConfigDict, Field, JsonValue, field_validator, model_validator
from pydantic.alias_generators import to_camel

from deskhand_contracts.common import Input
from deskhand_dhp.fields import WebAddress
from deskhand_dhp.policy import Origin, Read, origin_of
from deskhand_sentences.catalogue import Say
from deskhand_sentences.coded import Coded

MAX_LOGIN_BYTES = 20 * 1024 * 1024


class _PlaywrightShape(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True, allow_inf_nan=False)


class Cookie(_PlaywrightShape):
    name: str = Field(pattern=r"^[^\x00-\x1f\x7f;=]*$", max_length=4096)
    value: str = Field(pattern=r"^[^\x00-\x1f\x7f;]*$", max_length=4096, repr=False)
    domain: str = Field(pattern=r"^([\w.-]+|\[[0-9a-fA-F:]+\])$")
    path: str = "/"
    expires: float = Field(-1, ge=-1, le=253_402_300_799)
    http_only: bool = False
    secure: bool = False
    same_site: Literal["Strict", "Lax", "None"] = "Lax"
    partition_key: str | None = None


class StoredItem(_PlaywrightShape):
    name: str
    value: str = Field(repr=False)


class OriginStorage(_PlaywrightShape):
    origin: WebAddress
    local_storage: list[StoredItem] = []
    session_storage: list[StoredItem] = []
    indexed_db: list[dict[str, JsonValue]] = Field([], alias="indexedDB", repr=False)


class StorageState(_PlaywrightShape):
    cookies: list[Cookie] = []
    origins: list[OriginStorage] = []

    @model_validator(mode="after")
    def _is_not_something_else(self) -> Self:
        if not self.model_fields_set & {"cookies", "origins"}:
            raise ValueError("a Playwright storage state has 'cookies' and 'origins'")
        return self


class SignInNeeds(Input):
    """The origins that signing in used, and its requests that look like writes: SSO posts, token refreshes."""

    origins: list[Origin] = Field([], max_length=200)
    requests: list[Read] = Field([], max_length=200)

    def plus(self, other: "SignInNeeds") -> "SignInNeeds":
        more = other.minus(self)
        return SignInNeeds.model_construct(origins=self.origins + more.origins, requests=self.requests + more.requests)

    def minus(self, other: "SignInNeeds") -> "SignInNeeds":
        return SignInNeeds.model_construct(
            origins=[origin for origin in self.origins if origin not in other.origins],
            requests=[request for request in self.requests if request not in other.requests],
        )


class NewLogin(StorageState):
    sign_in: SignInNeeds = SignInNeeds()


class Credentials(Input, hide_input_in_errors=True):
    """What Deskhand signs in with when the login has expired. None of it is ever shown again."""

    url: WebAddress = Field(description="Of the system, or of its sign-in page.")
    username: str = Field(min_length=1, max_length=500, repr=False)
    password: str = Field(min_length=1, max_length=1000, repr=False)
    totp: str | None = Field(
        None, max_length=2000, repr=False, description="For one-time codes: the seed, or its otpauth:// address."
    )

    @field_validator("totp")
    @classmethod
    def _gives_codes(cls, given: str | None) -> str | None:
        if not (given := (given or "").strip()):
            return None
        try:
            codes_from(given).now()
        except (ValueError, TypeError, ArithmeticError):
            raise ValueError(Say.NOT_A_SEED()) from None
        return given

    @property
    def origin(self) -> str:
        return origin_of(self.url)

    @property
    def as_http_basic(self) -> str:
        return b64encode(f"{self.username}:{self.password}".encode(errors="replace")).decode()


def codes_from(totp: str) -> pyotp.TOTP:
    """Sites show a seed in groups, and in either case."""
    is_an_address = totp.lower().startswith("otpauth://")
    with warnings.catch_warnings(action="ignore"):  # Of a short seed, which is the site's choice.
        codes = pyotp.parse_uri(totp) if is_an_address else pyotp.TOTP(re.sub(r"[\s-]", "", totp).upper())
    # What is shorter is a code that someone took for the seed.
    if not isinstance(codes, pyotp.TOTP) or len(codes.secret) < 10:
        raise ValueError("it is no seed for time-based codes")
    return codes


class SavedCredentials(Coded):
    """What may be shown of them."""

    origin: str
    has_totp: bool
    stopped: str | None = Field(description="Why they are tried no more.")


class CredentialsFilter(BaseModel):
    url: WebAddress | None = Field(None, description="Only those for this system. By default, all.")


class Login(BaseModel):
    """What may be shown of a saved login."""

    signed_in_at: datetime | None = None
    ends_at: datetime | None = Field(None, description="When it runs out, if its cookies or its token say.")
    hosts: list[str] = []
    credentials: list[SavedCredentials] = []
    confirmed: SignInNeeds = Field(SignInNeeds(), description="These work in every mode.")
    to_confirm: SignInNeeds = SignInNeeds()
