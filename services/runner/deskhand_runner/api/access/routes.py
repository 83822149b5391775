"""The API for tokens and the audit trail, and the routes outside it that sign a browser in and out."""

from datetime import timedelta
from math import ceil

from sqlmodel import Session, col, delete, select

from deskhand_contracts.access import (
    AuditEntry,
    AuditFilter,
    Identity,
    IssuedToken,
    NewLink,
    NewToken,
    SignIn,
    SignInLink,
    Token,
)
from deskhand_contracts.common import Page, Paging
from deskhand_contracts.runs import is_team
from deskhand_runner.api.paging import page_of
from deskhand_runner.db.rows import get
from deskhand_runner.db.tables import AuditRow, DigitalHumanRow, TeamRow, TokenRow
from deskhand_runner.platform.access import audit, tokens
from deskhand_runner.platform.access.tokens import Credentials
from deskhand_runner.platform.context import Context
from deskhand_sentences.catalogue import Say
from deskhand_service.app import API, VERSION
from deskhand_service.errors import Throttled, Unauthorized
from deskhand_service.paging import newest_first
from deskhand_service.reach import remote_url
from deskhand_service.routes import Routes

SESSION = "/auth/session"

route = Routes(API, "Access")
auth = Routes("/auth", "Access")


@route("POST", "/tokens", 201)
async def add_token(context: Context, body: NewToken) -> IssuedToken:
    """Makes a token for a program or a person."""

    def add(session: Session) -> IssuedToken:
        now = context.clock.now()
        if body.tied_to:
            get(session, TeamRow if is_team(body.tied_to) else DigitalHumanRow, body.tied_to)
        ends = now + timedelta(days=body.expires_in_days) if body.expires_in_days else None
        return tokens.issue(session, now, "token", body, ends)

    return await context.db.write(add)


@route("GET", "/tokens", scope="manage")
async def list_tokens(context: Context, query: Paging) -> Page[Token]:
    """The tokens, sessions and unused sign-in links that work now."""
    rows = select(TokenRow).where(tokens.is_valid(context.clock.now()))
    return await page_of(context, rows, TokenRow.id, query, lambda _, row: tokens.view(row))


@route("DELETE", "/tokens/{id}")
async def revoke_token(context: Context, id: str) -> None:
    """Ends a token, with the sessions that were made of it, or a session, or a link."""
    await context.db.write(lambda session: session.delete(get(session, TokenRow, id)))


@route("POST", "/sign-in-links", 201)
async def add_sign_in_link(context: Context, body: NewLink, caller: TokenRow) -> SignInLink:
    """Makes a link that signs one browser in to the console, within 15 minutes. That session ends with your token."""
    now, remote = context.clock.now(), remote_url(context.settings)
    ends = now + tokens.LINK_LASTS
    parent = tokens.token_behind(caller)
    link = await context.db.write(tokens.issue, now, "link", body, ends, parent)
    pairing = remote and f"{remote}/pair?code={link.token}"
    return SignInLink(id=link.id, path=f"/sign-in?code={link.token}", pairing_url=pairing, expires_at=ends)


@route("GET", "/audit", scope="manage")
async def list_audit(context: Context, query: AuditFilter) -> Page[AuditEntry]:
    """Each change that was made or refused, and each sign-in, of the last 400 days."""
    rows = select(AuditRow).where(AuditRow.subject_id == query.subject_id) if query.subject_id else select(AuditRow)
    found, next = await context.db.read(newest_first, rows, AuditRow.id, query)
    return Page(items=[AuditEntry.model_validate(row, from_attributes=True) for row in found], next=next)


@auth("POST", "/sign-in", 201, 8_192, scope=None)
async def sign_in(context: Context, credentials: Credentials, body: SignIn, address: str) -> IssuedToken:
    """Trades a token, or the code of a link, for a session. After 10 failures in 10 minutes, a wrong one gets 429."""
    now = context.clock.now()
    wait = credentials.throttle.wait_for(address, now)
    holder = await credentials.holder_of(body.credential, address)
    if holder is None and wait:
        raise Throttled(Say.TOO_MANY_SIGN_INS(minutes=ceil(wait / timedelta(minutes=1))), wait)

    def admit(session: Session) -> IssuedToken | None:
        opened = tokens.open_session(session, now, holder) if holder else None
        entry = audit.entry(now, holder, address, "sign_in", "done" if opened else "refused")
        audit.add(session, entry, opened.id if opened else "")
        return opened

    if not (body.credential and (opened := await context.db.write(admit))):
        raise Unauthorized(Say.BAD_TOKEN())
    return opened


@auth("GET", "/session", scope=None)
async def get_identity(context: Context, caller: TokenRow) -> Identity:
    """Whom the token stands for."""
    return Identity(
        id=caller.id,
        name=caller.name,
        scopes=caller.scopes,
        tied_to=caller.tied_to,
        timezone=context.settings.timezone,
        version=VERSION,
        remote_url=remote_url(context.settings),
    )


@auth("DELETE", "/session", scope=None)
async def sign_out(context: Context, caller: TokenRow) -> None:
    """Ends the session that asks. A token stays as it is."""
    own = delete(TokenRow).where(col(TokenRow.id) == caller.id, col(TokenRow.kind) == "session")
    await context.db.write(lambda session: session.exec(own))
