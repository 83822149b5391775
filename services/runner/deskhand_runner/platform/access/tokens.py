"""Tokens, sessions and sign-in links. Each is a random secret, of which only the hash is kept."""

import secrets
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement
from sqlmodel import Session, col, delete, or_, select, update

from deskhand_contracts.access import IssuedToken, NewLink, NewToken, Token, TokenKind
from deskhand_runner.db.tables import PreferenceRow, TokenRow
from deskhand_service.access import hashed
from deskhand_service.clock import Clock
from deskhand_service.database import Database
from deskhand_service.encryption import Vault
from deskhand_service.ids import new_id
from deskhand_service.throttle import Throttle

LINK_LASTS = timedelta(minutes=15)
SESSION_LASTS = timedelta(days=30)

OWNER = "owner"
"""The id and name of DESKHAND_TOKEN, which is in no table."""

_OWNERS_HASH = "owners_token"
_NOTE_USE_EVERY = timedelta(minutes=1)

Grant = NewToken | NewLink | TokenRow
"""What gives a new secret its name and scopes."""


@dataclass(frozen=True)
class Credentials:
    """Tells whom a credential stands for."""

    database: Database
    clock: Clock
    owners_token: str = field(repr=False)
    throttle: Throttle = field(default_factory=Throttle)

    async def holder_of(self, secret: str, address: str) -> TokenRow | None:
        now, is_throttled = self.clock.now(), self.throttle.wait_for(address, self.clock.now()) is not None
        if self.throttle.accepts(secret, self.owners_token, address, now):
            return TokenRow(id=OWNER, kind="token", name=OWNER, scopes=["manage"], created_at=now)
        row = await self.database.read(find, now, secret) if secret else None
        if row is None and secret and not is_throttled:
            self.throttle.count(address, now)
        if row and (row.last_used_at is None or now - row.last_used_at >= _NOTE_USE_EVERY):
            used = update(TokenRow).where(col(TokenRow.id) == row.id).values(last_used_at=now)
            await self.database.write(lambda session: session.exec(used))
        return row


def issue(
    session: Session, now: datetime, kind: TokenKind, grant: Grant, ends: datetime | None, parent_id: str | None = None
) -> IssuedToken:
    secret = f"dh{kind[0]}_{secrets.token_urlsafe(32)}"
    row = TokenRow(
        id=new_id("tok"),
        kind=kind,
        name=grant.name,
        hash=hashed(secret),
        scopes=list(dict.fromkeys(grant.scopes)),
        tied_to=None if isinstance(grant, NewLink) else grant.tied_to,
        parent_id=parent_id,
        created_at=now,
        expires_at=ends,
    )
    session.add(row)
    return IssuedToken(**dict(view(row)), token=secret)


def find(session: Session, now: datetime, secret: str) -> TokenRow | None:
    return session.exec(select(TokenRow).where(TokenRow.hash == hashed(secret), is_valid(now))).first()


def token_behind(holder: TokenRow) -> str | None:
    """The token that a session or link was made of. None for the owner's."""
    return holder.id if holder.kind == "token" and holder.id != OWNER else holder.parent_id


def open_session(session: Session, now: datetime, holder: TokenRow) -> IssuedToken | None:
    """A session can do what its link or token could. It ends no later than the token behind it."""
    # Of two who open a link at once, one deletes the row and the other finds it gone.
    if holder.kind == "link" and not session.exec(delete(TokenRow).where(col(TokenRow.id) == holder.id)).rowcount:
        return None
    ends, parent = now + SESSION_LASTS, token_behind(holder)
    if parent and (token := session.get(TokenRow, parent)):
        ends = min(ends, token.expires_at or ends)
    return issue(session, now, "session", holder, ends, parent)


def note_owners_token(session: Session, vault: Vault, secret: str) -> None:
    """When DESKHAND_TOKEN changes, the sessions that were made of the old one end."""
    row = session.get(PreferenceRow, _OWNERS_HASH)
    if row is None or vault.open(row.sealed_value) != hashed(secret):
        session.exec(delete(TokenRow).where(col(TokenRow.kind) != "token", col(TokenRow.parent_id).is_(None)))
        session.merge(PreferenceRow(name=_OWNERS_HASH, sealed_value=vault.seal(hashed(secret))))


def is_valid(now: datetime) -> ColumnElement[bool]:
    return or_(col(TokenRow.expires_at).is_(None), col(TokenRow.expires_at) > now)


def view(row: TokenRow) -> Token:
    return Token.model_validate(row, from_attributes=True)
