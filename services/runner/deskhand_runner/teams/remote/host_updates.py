"""What a host tells a guest. Briefs, reports, others' mail, costs and reasons are not among it."""

import hashlib

from sqlmodel import Session, col, or_, select

from deskhand_contracts.peer_protocol import MOST_AT_ONCE, HostUpdate, SharedMember, SharedRun, SharedTeam, WantedFile
from deskhand_contracts.runs import Status
from deskhand_runner.db.tables import HostEventRow, PeerRow, TeamRunRow, WantedFileRow
from deskhand_runner.teams import checks
from deskhand_runner.teams.queries import parts_of
from deskhand_runner.teams.remote import participants
from deskhand_runner.teams.remote.guests import still_in
from deskhand_runner.teams.roster import Roster
from deskhand_runner.teams.run_view import state_of

RUNS_SHOWN = 3


def update_for(session: Session, peer: PeerRow, taken: int) -> HostUpdate:
    # Read first, so that the rest is at least as new as they are.
    waiting = select(col(HostEventRow.event)).where(HostEventRow.peer_id == peer.id, HostEventRow.number > taken)
    events = session.exec(waiting.order_by(col(HostEventRow.number)).limit(MOST_AT_ONCE)).all()
    team = shared_team(session, peer)
    revision = hashlib.sha256(team.model_dump_json().encode()).hexdigest()
    return HostUpdate(revision=revision, team=team, parcels=[*events])


def shared_team(session: Session, peer: PeerRow) -> SharedTeam:
    roster, peer = still_in(session, peer)
    runs = select(TeamRunRow).filter_by(team_id=peer.team_id, skipped_ticks=0)
    runs = runs.where(or_(col(TeamRunRow.ended_at).is_(None), col(TeamRunRow.ended_at) >= peer.joined_at))
    latest = session.exec(runs.order_by(col(TeamRunRow.id).desc()).limit(RUNS_SHOWN)).all()
    wanted = select(WantedFileRow).filter_by(peer_id=peer.id).order_by(col(WantedFileRow.digest)).limit(MOST_AT_ONCE)
    return SharedTeam(
        **roster.team.model_dump(include={"name", "goal", "mode"}),
        members=[SharedMember(**it.model_dump(), is_yours=it.peer_id == peer.id) for it in roster.members],
        runs=[_shared_run(session, roster, run) for run in reversed(latest)],
        wanted=[WantedFile(**row.model_dump()) for row in session.exec(wanted)],
        taken=peer.taken,
    )


def _shared_run(session: Session, roster: Roster, run: TeamRunRow) -> SharedRun:
    states = {part.member_id or "": state_of(part) for part in parts_of(session, run.id)}
    states |= {participant.member_id: participant.state for participant in participants.all_in(session, run.id)}
    return SharedRun(
        **run.model_dump(include={"id", "created_at", "deadline_at", "messages_sent", "has_held_work"}),
        status=Status(run.status),
        seats={member.id: states[member.id] for member in roster.members if member.id in states},
        checks=[row.check for row in checks.active(session, run.id)],
    )
