"""A team as the API shows it."""

from collections.abc import Iterator
from typing import Any

from sqlmodel import Session, col, select

from deskhand_contracts.boards import Check
from deskhand_contracts.runs import Status
from deskhand_contracts.teams import Member, Team
from deskhand_contracts.writes import Mode
from deskhand_dhp.findings import Finding
from deskhand_runner.digital_humans import effective
from deskhand_runner.models.choices import HOW_TO_SET, choose
from deskhand_runner.rows import get
from deskhand_runner.runner import Runner
from deskhand_runner.tables import DigitalHumanRow, MemberRow, TeamRunRow
from deskhand_runner.teams import checks
from deskhand_runner.teams.roster import Roster
from deskhand_runner.teams.run_view import view_team_run
from deskhand_runner.teams.store import roster_of, unfinished_team_run
from deskhand_service.encryption import Vault


def describe_team(session: Session, runner: Runner, id: str) -> Team:
    roster = roster_of(session, id)
    team, going = roster.team, unfinished_team_run(session, id)
    runs = select(TeamRunRow).where(TeamRunRow.team_id == id, TeamRunRow.skipped_ticks == 0)
    last = going or session.exec(runs.order_by(col(TeamRunRow.id).desc()).limit(1)).first()
    active = [row.check for row in checks.active(session, going.id)] if going else []
    seated = [(member, get(session, DigitalHumanRow, member.digital_human_id)) for member in roster.members]
    state: Any = "idle" if going is None else "waiting" if going.status == Status.WAITING else "running"
    has_models = all(choose(session, runner.vault, runner.settings, row.sealed_model) for _, row in seated)
    warnings = [] if has_models else [Finding(message=f"A team needs a model. {HOW_TO_SET}")]
    warnings += [warning for member, row in seated for warning in _warnings(runner.vault, roster, member, row)]
    return Team(
        **{name: getattr(team, name) for name in Team.model_fields.keys() & type(team).model_fields.keys()},
        state=state,
        members=[_member(roster, member, row, active) for member, row in seated],
        next_due=[],
        last_run=view_team_run(session, last) if last else None,
        warnings=warnings,
    )


def _member(roster: Roster, member: MemberRow, row: DigitalHumanRow, active: list[Check]) -> Member:
    manager = roster.manager_of(member)
    return Member(
        id=member.id,
        digital_human_id=row.id,
        name=member.name,
        duty=member.duty,
        is_lead=manager is None,
        is_built=row.team_id is not None,
        reports_to=manager.id if manager else None,
        accepts_checks=member.accepts_checks,
        mode=Mode(row.mode),
        checks=[check for check in active if check.member.id == member.id],
    )


def _warnings(vault: Vault, roster: Roster, member: MemberRow, row: DigitalHumanRow) -> Iterator[Finding]:
    if missing := effective.missing(row, vault):
        yield Finding(field=member.name, message=f"these required settings are missing: {', '.join(missing)}")
    if row.paused and roster.team.scheduled:
        yield Finding(field=member.name, message="it is paused, so the team's scheduled runs are skipped")
