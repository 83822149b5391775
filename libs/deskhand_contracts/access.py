"""Who may use the API: tokens, the console's sessions, and the audit trail."""

from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, StringConstraints, model_validator

from deskhand_contracts.client import Client
from deskhand_contracts.common import Id, Input, Label, Paging
from deskhand_sentences.coded import Coded

Scope = Literal["read", "run", "answer", "operate", "manage"]
TokenKind = Literal["token", "session", "link"]
Credential = Annotated[str, StringConstraints(strip_whitespace=True, max_length=4000)]


class NewToken(Input):
    name: Label
    scopes: list[Scope] = Field(min_length=1, description="`operate` includes `read` and `run`, and `manage` all.")
    tied_to: Id | None = Field(None, description="The id of the one Digital Human or team that it works for.")
    expires_in_days: float | None = Field(None, gt=0, le=3650, description="Without it, the token does not expire.")

    @model_validator(mode="after")
    def _cannot_untie_itself(self) -> Self:
        for scope in ("manage", "operate"):
            if self.tied_to and scope in self.scopes:
                raise ValueError(
                    f"a tied token cannot have the scope '{scope}', with which it could reach all the others"
                )
        return self


class Token(BaseModel):
    id: str
    kind: TokenKind = Field(description="A session is a signed-in browser. A link is an unused code to sign one in.")
    name: str
    scopes: list[Scope]
    tied_to: str | None
    created_at: datetime
    expires_at: datetime | None
    last_used_at: datetime | None


class IssuedToken(Token):
    token: str = Field(repr=False, description="It is shown this once: only its hash is kept.")


class NewLink(Input):
    name: Label = Field("Console", description="What the session will be called.")
    scopes: list[Scope] = Field(["manage"], min_length=1)


class SignInLink(BaseModel):
    id: str
    path: str = Field(repr=False, description="Opened on this server, it signs a browser in, once.")
    pairing_url: str | None = Field(repr=False, description="The same for another device, if remote access is on.")
    expires_at: datetime


class SignIn(Input):
    credential: Credential = Field(repr=False, description="A token, or the code of a link.")


class Identity(BaseModel):
    """Whom a token stands for, and what a client needs to know of the server."""

    id: str
    name: str
    scopes: list[Scope]
    tied_to: str | None
    timezone: str
    version: str
    remote_url: str | None = Field(description="Null while remote access is off.")

    def may(self, scope: Scope) -> bool:
        return allows(self.scopes, scope)


def allows(scopes: list[Scope], scope: Scope) -> bool:
    return scope in scopes or "manage" in scopes or ("operate" in scopes and scope in ("read", "run"))


class AuditEntry(Coded):
    id: str
    at: datetime
    actor: str = Field(description="The token's name.")
    token_id: str | None
    address: str
    action: str = Field(description="The route's `operationId`.")
    target_id: str | None = Field(description="The first id in the path, such as a run's or a question's.")
    subject_id: str | None = Field(description="The Digital Human, team, token or workspace that it belongs to.")
    subject: str | None = Field(description="Its name at the time.")
    detail: str
    outcome: Literal["done", "refused", "unknown"] = Field(description="Unknown: under way, or cut off by a crash.")


class AuditFilter(Paging):
    subject_id: Id | None = None


class AuthClient(Client):
    """Signing in and out, which lie outside the API."""

    service = "Deskhand"
    prefix = "/auth"

    async def sign_in(self, credential: str) -> IssuedToken:
        return await self._ask(IssuedToken, "POST", "/sign-in", SignIn(credential=credential))

    async def identity(self) -> Identity:
        return await self._ask(Identity, "GET", "/session")

    async def sign_out(self) -> None:
        await self._send("DELETE", "/session")
