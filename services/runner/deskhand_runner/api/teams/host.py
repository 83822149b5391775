"""What a host answers to other Deskhands. An invite's code opens the first routes, and a peer's credential the rest."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import timedelta
from typing import Any

from sqlmodel import Session, select
from starlette.requests import HTTPConnection

from deskhand_contracts import peer_protocol as protocol
from deskhand_contracts.boards import MAX_FILE_BYTES
from deskhand_runner.db.rows import get
from deskhand_runner.db.tables import InviteRow, OutputRow, PeerRow, TeamRow, TeamRunRow
from deskhand_runner.platform.context import Context
from deskhand_runner.platform.watch import until_written
from deskhand_runner.teams import files
from deskhand_runner.teams.remote import guest_events, guests
from deskhand_runner.teams.remote.host_updates import shared_team, update_for
from deskhand_service.access import Access, Arguments, bearer_of
from deskhand_service.app import VERSION
from deskhand_service.errors import NotFound, Throttled, Unauthorized
from deskhand_service.routes import IDENTIFIED, Attachment, Endpoint, Routes, Upload

INVITE = f"{protocol.PEERS}/v1/invite"
TEAM = f"{protocol.PEERS}/v1/team"
MOST_CALLS_AT_ONCE = 16

route = Routes("", "Between Deskhands")


class InviteAuthenticator(Access):
    def __init__(self, context: Context) -> None:
        self._context = context

    async def identify(self, request: HTTPConnection) -> Arguments:
        if invite := await self._context.db.read(guests.invite_with, self._context.clock.now(), bearer_of(request)):
            return {"invite": invite}
        raise Unauthorized(guests.NO_INVITE)


class PeerAuthenticator(Access):
    def __init__(self, context: Context) -> None:
        self._context = context
        self._calls: Counter[str] = Counter()

    async def identify(self, request: HTTPConnection) -> Arguments:
        if peer := await self._context.db.read(guests.with_credential, bearer_of(request)):
            return {"peer": peer}
        raise Unauthorized(guests.NO_PEER)

    async def witness(
        self, request: HTTPConnection, endpoint: Endpoint, arguments: Arguments, handle: Callable[[], Awaitable[Any]]
    ) -> Any:
        this_call = Counter([id := request.scope[IDENTIFIED]["peer"].id])
        if self._calls[id] >= MOST_CALLS_AT_ONCE:
            raise Throttled(f"A peer has at most {MOST_CALLS_AT_ONCE} calls open.", timedelta(seconds=10))
        self._calls += this_call
        try:
            return await handle()
        finally:
            self._calls -= this_call


@route("GET", f"{protocol.PEERS}/versions", scope=None)
async def get_versions() -> protocol.Versions:
    """A guest uses the highest that both speak."""
    return protocol.Versions(versions=[*protocol.VERSIONS], release=VERSION)


@route("GET", INVITE, scope=None)
async def preview_team(context: Context, invite: InviteRow) -> protocol.Preview:
    team = await context.db.read(get, TeamRow, invite.team_id)
    return protocol.Preview(team_id=team.id, name=team.name, goal=team.goal)


@route("POST", INVITE, 201, scope=None)
async def admit_guest(context: Context, invite: InviteRow, body: protocol.Joining, address: str) -> protocol.Joined:
    def admit(session: Session) -> protocol.Joined:
        team = shared_team(session, guests.admit(session, context.clock.now(), invite, body, address))
        ids = {member.name: member.id for member in team.members}
        return protocol.Joined(member_ids=[ids[newcomer.name] for newcomer in body.members], team=team)

    return await context.db.write(admit)


@route("GET", TEAM, scope=None)
async def get_host_update(context: Context, peer: PeerRow, query: protocol.HostUpdateQuery) -> protocol.HostUpdate:
    """Waits for up to 10 s while there is none."""
    await context.db.write(guests.note_call, context.clock.now(), peer, query.taken)

    def fresh(session: Session) -> protocol.HostUpdate | None:
        update = update_for(session, peer, query.taken)
        return update if update.parcels or update.revision != query.revision else None

    with suppress(TimeoutError):
        return await asyncio.wait_for(until_written(context.db, fresh), protocol.HOLD_SECONDS)
    return await context.db.read(update_for, peer, query.taken)


@route("POST", f"{TEAM}/deeds", max_body_bytes=protocol.MAX_BODY_BYTES, scope=None)
async def take_guest_events(context: Context, peer: PeerRow, body: protocol.GuestEvents) -> None:
    await context.db.write(guest_events.take, context.clock.now(), peer, body.deeds)


@route("DELETE", TEAM, scope=None)
async def see_guest_off(context: Context, peer: PeerRow, address: str) -> None:
    def leave(session: Session) -> None:
        guests.dismiss(session, context.clock.now(), *guests.still_in(session, peer, lock=True))
        guests.note_in_the_trail(session, context.clock.now(), peer, address, "see_guest_off", "")

    await context.db.write(leave)


@route("GET", f"{TEAM}/outputs/{{output_id}}/file", scope=None)
async def hand_out_file(context: Context, peer: PeerRow, output_id: str) -> Attachment:
    def shared(session: Session) -> OutputRow:
        rows = select(OutputRow, TeamRunRow.ended_at).join(TeamRunRow).where(OutputRow.id == output_id)
        row, ended_at = session.exec(rows.where(TeamRunRow.team_id == peer.team_id)).first() or (None, None)
        if row is None or row.output.file is None or (ended_at and ended_at < peer.joined_at):
            raise NotFound(f"There is no file '{output_id}'.")
        return row

    data = await files.file_of(context, await context.db.read(shared))
    return Attachment(output_id, data, "application/octet-stream")


@route("PUT", f"{TEAM}/runs/{{run_id}}/files/{{digest}}", max_body_bytes=MAX_FILE_BYTES, scope=None)
async def take_file(context: Context, peer: PeerRow, run_id: str, digest: str, upload: Upload) -> None:
    """Only one that the update has asked for."""
    await context.db.write(files.take_wanted, peer, run_id, digest, upload.data)
