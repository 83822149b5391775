"""A team as the API shows it."""

from collections.abc import Iterator
from typing import Any

from sqlmodel import Session, col, select

from deskhand_contracts.boards import Check
from deskhand_contracts.peers import Host, Peer
from deskhand_contracts.runs import Status
from deskhand_contracts.teams import Member, Team
from deskhand_contracts.writes import Mode
from deskhand_dhp.findings import Finding
from deskhand_runner.db.queries import name_number
from deskhand_runner.db.rows import get
from deskhand_runner.db.tables import DigitalHumanRow, HostRow, MemberRow, PeerRow, TeamRunRow
from deskhand_runner.digital_humans import effective
from deskhand_runner.platform.context import Context
from deskhand_runner.platform.models.choices import HOW_TO_SET, choose
from deskhand_runner.teams import checks
from deskhand_runner.teams.queries import roster_of, unfinished_team_run
from deskhand_runner.teams.remote.outboxes import host_of
from deskhand_runner.teams.roster import Roster
from deskhand_runner.teams.run_view import view_team_run
from deskhand_sentences.catalogue import Say
from deskhand_service.encryption import Vault


def describe_team(session: Session, context: Context, id: str) -> Team:
    roster = roster_of(session, id)
    team, going = roster.team, unfinished_team_run(session, id)
    runs = select(TeamRunRow).where(TeamRunRow.team_id == id, TeamRunRow.skipped_ticks == 0)
    last = going or session.exec(runs.order_by(col(TeamRunRow.id).desc()).limit(1)).first()
    active = [row.check for row in checks.active(session, going.id)] if going else []
    present = {member.id: get(session, DigitalHumanRow, id) for member, id in roster.here}
    state: Any = "idle" if going is None else "waiting" if going.status == Status.WAITING else "running"
    has_models = all(choose(session, context.vault, context.settings, row.sealed_model) for row in present.values())
    warnings = [] if has_models else [Finding(message=Say.TEAM_NEEDS_A_MODEL(how=HOW_TO_SET))]
    warnings += [it for member, _ in roster.here for it in _warnings(context.vault, roster, member, present[member.id])]
    without_a_duty = [it for it in roster.elsewhere if it.suggested_duty and not it.duty]
    warnings += [Finding(field=it.name, message=Say.DUTY_NOT_ADOPTED()) for it in without_a_duty]
    peers = session.exec(select(PeerRow).filter_by(team_id=id).order_by(col(PeerRow.id)))
    return Team(
        **{name: getattr(team, name) for name in Team.model_fields.keys() & type(team).model_fields.keys()},
        name_number=name_number(session, team),
        state=state,
        members=[_member(roster, member, present.get(member.id), active) for member in roster.members],
        host=_host(host_of(session, id)) if team.is_joined else None,
        peers=[Peer(**peer.model_dump()) for peer in peers],
        next_due=[],
        last_run=view_team_run(session, last) if last else None,
        warnings=warnings,
    )


def _host(row: HostRow) -> Host:
    has_ended = row.ended_at is not None
    return Host(url=row.url, is_online=not (row.problem or has_ended), has_ended=has_ended, problem=row.problem)


def _member(roster: Roster, member: MemberRow, row: DigitalHumanRow | None, active: list[Check]) -> Member:
    manager = roster.manager_of(member)
    return Member(
        id=member.id,
        digital_human_id=member.digital_human_id,
        name=member.name,
        duty=member.duty,
        is_lead=manager is None,
        is_built=bool(row and row.team_id),
        reports_to=manager.id if manager else None,
        accepts_checks=member.accepts_checks,
        mode=Mode(row.mode) if row else None,
        others_may=member.others_may if row else None,
        computer=member.computer,
        is_online=member.is_online,
        suggested_duty=member.suggested_duty,
        checks=[check for check in active if check.member.id == member.id],
    )


def _warnings(vault: Vault, roster: Roster, member: MemberRow, row: DigitalHumanRow) -> Iterator[Finding]:
    if missing := effective.missing(row, vault):
        yield Finding(field=member.name, message=Say.SETTINGS_MISSING(names=effective.in_words(row, missing)))
    if row.paused and roster.team.scheduled:
        yield Finding(field=member.name, message=Say.PAUSE_SKIPS_THE_TEAM())
    if row.paused and roster.team.is_joined:
        yield Finding(field=member.name, message=Say.PAUSE_IDLES_THE_MEMBER())
