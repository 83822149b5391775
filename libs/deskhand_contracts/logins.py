"""A login: Playwright's storage state, with sessionStorage added."""

from datetime import datetime
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, JsonValue, model_validator
from pydantic.alias_generators import to_camel

from deskhand_contracts.common import Input
from deskhand_dhp.fields import WebAddress
from deskhand_dhp.policy import Origin, Read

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


class Login(BaseModel):
    """What may be shown of a saved login."""

    signed_in_at: datetime | None = None
    hosts: list[str] = []
    confirmed: SignInNeeds = Field(SignInNeeds(), description="These work in every mode.")
    to_confirm: SignInNeeds = SignInNeeds()
