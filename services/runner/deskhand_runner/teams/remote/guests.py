"""A host invites guests, lets them in, notes who is online, and puts them out."""

import secrets
from datetime import datetime, timedelta

from sqlmodel import Session, col, delete, select

from deskhand_contracts.peer_protocol import Joining
from deskhand_contracts.peers import JOIN, IssuedInvite, NewInvite
from deskhand_runner.db.tables import HostEventRow, InviteRow, PeerRow
from deskhand_runner.platform.access import audit
from deskhand_runner.platform.notifications import messages
from deskhand_runner.teams import members
from deskhand_runner.teams.queries import outputs_of, roster_of, tasks_of, unfinished_team_run
from deskhand_runner.teams.record import TeamRecorder
from deskhand_runner.teams.remote import outboxes
from deskhand_runner.teams.roster import Roster
from deskhand_sentences.catalogue import Say
from deskhand_service.access import hashed
from deskhand_service.errors import Conflict, Unauthorized
from deskhand_service.ids import new_id

OFFLINE_AFTER = timedelta(seconds=25)
NO_INVITE = Say.BAD_INVITE()
NO_PEER = "This computer is no longer in the team."


def issue_invite(session: Session, now: datetime, own_url: str, team_id: str, wanted: NewInvite) -> IssuedInvite:
    """The code is in the link's fragment, which browsers and chat apps' previews do not send."""
    (roster := roster_of(session, team_id, lock=True)).check_is_hosted()
    TeamRecorder.make_way(session, roster, now)
    going = unfinished_team_run(session, team_id)
    if not roster.team.is_kept or (going and going.conversation_id):
        raise Conflict("A conversation leads this team. Keep it, and invite once the collaboration has ended.")
    code, expires_at = secrets.token_hex(24), now + timedelta(hours=wanted.hours)
    row = InviteRow(id=new_id("inv"), team_id=team_id, hash=hashed(code), created_at=now, expires_at=expires_at)
    session.add(row)
    return IssuedInvite(**row.model_dump(), link=f"{own_url}{JOIN}#{code}")


def invite_with(session: Session, now: datetime, code: str) -> InviteRow | None:
    return session.exec(select(InviteRow).where(InviteRow.hash == hashed(code), InviteRow.expires_at > now)).first()


def admit(session: Session, now: datetime, invite: InviteRow, joining: Joining, address: str) -> PeerRow:
    roster = roster_of(session, invite.team_id, lock=True)
    if session.get(InviteRow, invite.id) is None:
        raise Unauthorized(NO_INVITE)
    if earlier := with_credential(session, joining.credential):
        if earlier.team_id != invite.team_id:
            raise Unauthorized(NO_INVITE)
        dismiss(session, now, roster, earlier)
        session.flush()
    peer = PeerRow(
        id=new_id("peer"),
        team_id=invite.team_id,
        invite_id=invite.id,
        hash=hashed(joining.credential),
        computer=joining.computer,
        joined_at=now,
        seen_at=now,
    )
    session.add(peer)
    session.flush()
    common = {"peer_id": peer.id, "computer": peer.computer, "duty": "", "accepts_checks": True}
    present = [members.add(session, roster, it.name, suggested_duty=it.duty, **common) for it in joining.members]
    if going := unfinished_team_run(session, peer.team_id):
        for task in tasks_of(session, going.id):
            outboxes.share(session, present, going.id, task.task)
        for output in outputs_of(session, going.id):
            outboxes.share(session, present, going.id, output.output)
    names = ", ".join(member.name for member in present)
    note_in_the_trail(session, now, peer, address, "admit_guest", names)
    news = Say.GUEST_JOINED(computer=peer.computer, names=names)
    messages.alert(session, now, roster.team, Say.TITLE_NEW_MEMBERS, news, "/members")
    return peer


def dismiss(session: Session, now: datetime, roster: Roster, peer: PeerRow) -> None:
    for member in [member for member in roster.members if member.peer_id == peer.id]:
        members.remove(session, roster, member, now)


def with_credential(session: Session, credential: str) -> PeerRow | None:
    return session.exec(select(PeerRow).filter_by(hash=hashed(credential))).first()


def still_in(session: Session, peer: PeerRow, *, lock: bool = False) -> tuple[Roster, PeerRow]:
    """The peer as it is now, which may be after a wait."""
    roster = roster_of(session, peer.team_id, lock=lock)
    if (found := session.get(PeerRow, peer.id)) is None:
        raise Unauthorized(NO_PEER)
    return roster, found


def note_call(session: Session, now: datetime, peer: PeerRow, taken: int) -> None:
    roster, peer = still_in(session, peer, lock=True)
    peer.seen_at = now
    _set_online(roster, peer, True)
    session.exec(delete(HostEventRow).where(col(HostEventRow.peer_id) == peer.id, col(HostEventRow.number) <= taken))


def silent(session: Session, now: datetime) -> list[PeerRow]:
    return list(session.exec(select(PeerRow).filter_by(is_online=True).where(PeerRow.seen_at < now - OFFLINE_AFTER)))


def note_silence(session: Session, now: datetime, peer: PeerRow) -> None:
    roster = roster_of(session, peer.team_id, lock=True)
    if (found := session.get(PeerRow, peer.id)) and found.seen_at < now - OFFLINE_AFTER:
        _set_online(roster, found, False)


def note_in_the_trail(session: Session, now: datetime, peer: PeerRow, address: str, action: str, detail: str) -> None:
    entry = audit.entry(now, None, address, action, "done", detail)
    entry.actor = peer.computer
    audit.add(session, entry, peer.team_id)


def _set_online(roster: Roster, peer: PeerRow, is_online: bool) -> None:
    peer.is_online = is_online
    for member in roster.members:
        if member.peer_id == peer.id:
            member.is_online = is_online
