"""What waits to go to another computer. It is put here in the transaction that caused it, under its team's lock."""

import time
from collections.abc import Iterable

from sqlmodel import Session, col, delete, select

from deskhand_contracts.boards import Output, Task
from deskhand_contracts.peer_protocol import Act, GuestEvent, HostEvent, Mail
from deskhand_runner.db.tables import GuestEventRow, HostEventRow, HostRow, MemberRow, MessageRow, PeerRow


def host_of(session: Session, team_id: str) -> HostRow:
    return session.exec(select(HostRow).filter_by(team_id=team_id)).one()


def tell_the_host(session: Session, team_id: str, run_id: str | None, member_id: str, act: Act) -> None:
    if (host := host_of(session, team_id)).ended_at is None:
        event = GuestEvent(number=_next_number(host), run_id=run_id, member_id=member_id, act=act)
        session.add(GuestEventRow(host_id=host.id, number=event.number, event=event))


def forward(session: Session, to: MemberRow, row: MessageRow) -> None:
    session.flush()
    facts = row.model_dump(include=set(Mail.model_fields)) | ({"kind": "host"} if row.kind == "owner" else {})
    _send(session, [to], HostEvent(number=0, run_id=row.run_id, mail=Mail(**facts)))


def share(session: Session, among: Iterable[MemberRow], run_id: str, it: Task | Output) -> None:
    if isinstance(it, Task):
        _send(session, among, HostEvent(number=0, run_id=run_id, task=it))
    elif it.kind != "report":
        _send(session, among, HostEvent(number=0, run_id=run_id, output=it))


def delete_host_events(session: Session, team_id: str) -> None:
    peers = select(PeerRow.id).filter_by(team_id=team_id)
    session.exec(delete(HostEventRow).where(col(HostEventRow.peer_id).in_(peers)))


def _send(session: Session, members: Iterable[MemberRow], event: HostEvent) -> None:
    for peer_id in {member.peer_id for member in members if member.peer_id}:
        number = _next_number(session.get_one(PeerRow, peer_id))
        session.add(HostEventRow(peer_id=peer_id, number=number, event=event.model_copy(update={"number": number})))


def _next_number(other: PeerRow | HostRow) -> int:
    # Going by the time as well, it still rises after this database is restored from a backup.
    other.sent = max(other.sent + 1, time.time_ns() // 1000)
    return other.sent
