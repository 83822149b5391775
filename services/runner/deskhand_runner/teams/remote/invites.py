"""Invite links. The code is in the link's fragment, which browsers and chat apps' previews do not send."""

import secrets
from datetime import datetime, timedelta
from urllib.parse import urlsplit

from sqlmodel import Session, select

from deskhand_contracts.peers import JOIN, IssuedInvite, NewInvite
from deskhand_dhp.fields import web_address
from deskhand_runner.db.tables import InviteRow
from deskhand_runner.teams.queries import roster_of, unfinished_team_run
from deskhand_service.access import hashed
from deskhand_service.errors import Conflict, Invalid
from deskhand_service.ids import new_id


def issue(session: Session, now: datetime, own_url: str, team_id: str, wanted: NewInvite) -> IssuedInvite:
    (roster := roster_of(session, team_id, lock=True)).check_is_hosted()
    going = unfinished_team_run(session, team_id)
    if not roster.team.is_kept or (going and going.conversation_id):
        raise Conflict("A conversation leads this team. Keep it, and invite once the collaboration has ended.")
    code, expires_at = secrets.token_hex(24), now + timedelta(hours=wanted.hours)
    row = InviteRow(id=new_id("inv"), team_id=team_id, hash=hashed(code), created_at=now, expires_at=expires_at)
    session.add(row)
    return IssuedInvite(**row.model_dump(), link=f"{own_url}{JOIN}#{code}")


def with_code(session: Session, now: datetime, code: str) -> InviteRow | None:
    return session.exec(select(InviteRow).where(InviteRow.hash == hashed(code), InviteRow.expires_at > now)).first()


def parts_of_link(link: str) -> tuple[str, str]:
    """The host's address, and the code."""
    address, _, code = link.strip().partition("#")
    try:
        parts = urlsplit(web_address(address))
    except ValueError:
        parts = None
    if not (parts and parts.path.rstrip("/").endswith(JOIN) and code.isascii() and code.isalnum()):
        raise Invalid(f"That is not a whole invite link. One looks like https://HOST{JOIN}#CODE.")
    if parts.username is not None:
        raise Invalid("An invite link has no user name or password in it.")
    return f"{parts.scheme}://{parts.netloc}{parts.path.rstrip('/').removesuffix(JOIN)}", code
