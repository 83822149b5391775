"""The files that are published in a run, each stored once under its hash.

A file stays on its author's computer until someone asks for it. It then travels by way of the host.
"""

import asyncio
import hashlib

from sqlmodel import Session, select

from deskhand_contracts.boards import PublishedFile
from deskhand_runner.db.rows import get
from deskhand_runner.db.tables import HostRow, OutputRow, PeerRow, TeamFileRow, TeamRunRow, WantedFileRow
from deskhand_runner.platform.context import Context
from deskhand_runner.platform.watch import until_written
from deskhand_runner.teams.queries import roster_of
from deskhand_runner.teams.remote.guests import still_in
from deskhand_runner.teams.remote.host_client import HostRefused, calling_host
from deskhand_runner.teams.remote.outboxes import host_of
from deskhand_service.errors import Conflict, Invalid, NotFound

MAX_BYTES_A_RUN = 200 << 20
WAIT_SECONDS = 60


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def store_file(session: Session, run_id: str, data: bytes) -> str:
    get(session, TeamRunRow, run_id, lock=True)
    sizes, digest = select(TeamFileRow.digest, TeamFileRow.size).filter_by(run_id=run_id), digest_of(data)
    if digest not in (stored := dict(session.exec(sizes).all())):
        if sum(stored.values()) + len(data) > MAX_BYTES_A_RUN:
            raise Invalid(f"A run's published files hold at most {MAX_BYTES_A_RUN >> 20} MB in all.")
        session.add(TeamFileRow(run_id=run_id, digest=digest, size=len(data), data=data))
    return digest


def stored_file(session: Session, run_id: str, digest: str) -> bytes | None:
    return session.exec(select(TeamFileRow.data).filter_by(run_id=run_id, digest=digest)).first()


async def file_of(context: Context, row: OutputRow) -> bytes:
    """Raises `Conflict` if it cannot be had now."""
    if (file := row.output.file) is None:
        raise NotFound(f"There is no file '{row.id}'.")
    if (data := await context.db.read(stored_file, row.run_id, file.digest)) is not None:
        return data
    if host := await context.db.write(_ask_for, row, file):
        return await _from_the_host(context, host, row, file)
    try:
        arrival = until_written(context.db, lambda session: stored_file(session, row.run_id, file.digest))
        return await asyncio.wait_for(arrival, WAIT_SECONDS)
    except TimeoutError:
        author = row.output.author.name
        raise Conflict(f"The file has not come from {author}'s computer yet. Try again later.") from None


def take_wanted(session: Session, peer: PeerRow, run_id: str, digest: str, data: bytes) -> None:
    still_in(session, peer, lock=True)
    if (wanted := session.get(WantedFileRow, (peer.id, run_id, digest))) is None:
        raise NotFound("Nobody has asked for this file.")
    if digest_of(data) != digest:
        raise Invalid("This is not the file that was published.")
    store_file(session, run_id, data)
    session.delete(wanted)


def _ask_for(session: Session, row: OutputRow, file: PublishedFile) -> HostRow | None:
    """A guest must call its host, which this returns. A host waits for the author's computer to call."""
    roster, name = roster_of(session, get(session, TeamRunRow, row.run_id).team_id, lock=True), row.output.author.name
    if roster.team.is_joined:
        return host_of(session, roster.team.id)
    if (author := roster.get(row.output.author.id)) is None or author.peer_id is None:
        raise Conflict(f"{name} has left the team, and the file had not been fetched from its computer.")
    if not author.is_online:
        raise Conflict(f"The file is on {name}'s computer, which is offline. Try again later.")
    session.merge(WantedFileRow(peer_id=author.peer_id, run_id=row.run_id, digest=file.digest))
    return None


async def _from_the_host(context: Context, host: HostRow, row: OutputRow, file: PublishedFile) -> bytes:
    try:
        async with calling_host(context, host) as client:
            data = await client.file(row.id)
    except HostRefused as refusal:
        raise Conflict(str(refusal)) from None
    if len(data) != file.size or digest_of(data) != file.digest:
        raise Conflict("The host sent another file than the one that was published.")
    await context.db.write(store_file, row.run_id, data)
    return data
