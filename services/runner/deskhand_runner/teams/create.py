"""Creates teams, with the Digital Humans that are made for them. Each change is all or nothing."""

from collections.abc import Callable
from contextlib import ExitStack

from sqlmodel import Session

from deskhand_contracts.budgets import Budget, RunLimits
from deskhand_contracts.scheduler import Schedule
from deskhand_contracts.teams import MAX_BUILT_AT_ONCE, NO_MEMBERS, NewMember, NewTeam
from deskhand_dhp.package import Package, read_package
from deskhand_dhp.writing import written_package
from deskhand_runner.db import idempotency
from deskhand_runner.db.rows import get
from deskhand_runner.db.tables import DigitalHumanRow, TeamRow
from deskhand_runner.digital_humans import install
from deskhand_runner.platform.context import Context
from deskhand_runner.platform.packages import Packages
from deskhand_runner.platform.workspaces.queries import find_workspace
from deskhand_runner.teams import members
from deskhand_runner.teams.queries import roster_of
from deskhand_runner.teams.roster import Roster
from deskhand_runner.teams.schedules import sync_schedules
from deskhand_service.errors import Invalid
from deskhand_service.ids import new_id

HOURLY = Schedule(every="1h")

# How to lead is in the runtime's prompt, since any member can be made the lead.
_LEADS_ROLE = "You have no speciality. You plan, check others' work against the goal, and write clear summaries."


def lead_name(team_name: str) -> str:
    return f"{team_name} Lead"


async def create(
    context: Context,
    packages: Packages,
    wanted: NewTeam,
    idempotency_key: str | None,
    then: Callable[[Session, Roster], None] = lambda *_: None,
) -> str:
    """`then` is done in the same transaction."""
    if not wanted.members:
        raise Invalid(NO_MEMBERS)
    if sum(member.role is not None for member in wanted.members) > MAX_BUILT_AT_ONCE:
        raise Invalid(f"At most {MAX_BUILT_AT_ONCE} members can be built with a new team.")
    everyone = [NewMember(name=lead_name(wanted.name), role=_LEADS_ROLE), *wanted.members]
    written = [await _package_of(packages, member) for member in everyone]

    def add(session: Session, on_disk: ExitStack) -> str:
        workspace, now = find_workspace(session, wanted.workspace, lock=True), context.clock.now()

        def make() -> str:
            team = TeamRow(
                **{name: value for name, value in wanted if name not in ("members", "workspace", "schedule")},
                id=new_id("team"),
                workspace_id=workspace.id,
                created_at=now,
                scheduled=wanted.schedule is not None,
                schedule=wanted.schedule or HOURLY,
            )
            session.add(team)
            session.flush()
            roster = Roster(team, [])
            rows = [
                _add_to_team(context, session, on_disk, roster, *new) for new in zip(everyone, written, strict=True)
            ]
            team.lead_id, rows[0].is_listed = roster.lead.id, False
            for member, new in zip(roster.members, everyone, strict=True):
                members.draw_line(roster, member, new.reports_to)
            sync_schedules(session, team)
            then(session, roster)
            return team.id

        return idempotency.once(session, "team", idempotency_key, wanted.model_dump_json(), now, make)

    return await install.change(context, add)


async def add_member(context: Context, packages: Packages, id: str, wanted: NewMember) -> str:
    package = await _package_of(packages, wanted)

    def add(session: Session, on_disk: ExitStack) -> str:
        roster = lock_with_workspace(session, id)
        roster.check_is_hosted()
        _add_to_team(context, session, on_disk, roster, wanted, package)
        members.draw_line(roster, roster.members[-1], wanted.reports_to)
        return roster.members[-1].id

    return await install.change(context, add)


def lock_with_workspace(session: Session, id: str) -> Roster:
    """Whoever locks a workspace locks it first."""
    find_workspace(session, get(session, TeamRow, id).workspace_id, lock=True)
    return roster_of(session, id, lock=True)


async def _package_of(packages: Packages, wanted: NewMember) -> Package | None:
    if (instructions := wanted.instructions or wanted.role) is None:
        return None
    description = (wanted.duty or instructions).partition("\n")[0][:200]
    package = read_package(written_package(wanted.name or "", "owner", description, instructions))
    await packages.put(package)
    return package


def _add_to_team(
    context: Context, session: Session, on_disk: ExitStack, roster: Roster, wanted: NewMember, package: Package | None
) -> DigitalHumanRow:
    if package is None:
        row = get(session, DigitalHumanRow, wanted.digital_human_id or "")
    else:
        row = install.add(context, session, on_disk, package, roster.team.workspace_id, wanted.name)
        if wanted.role:  # The team's budget is the one that limits it.
            row.team_id, row.budget = roster.team.id, Budget(per_run=RunLimits(steps=None, tokens=None))
        session.flush()
    members.add_digital_human(session, roster, row, wanted)
    return row
