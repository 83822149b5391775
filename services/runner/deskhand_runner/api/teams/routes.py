"""The API for teams and their members."""

import asyncio

from sqlmodel import Session, select

from deskhand_contracts.common import Page
from deskhand_contracts.conversations import Keeping
from deskhand_contracts.scheduler import SchedulerClient
from deskhand_contracts.teams import (
    Goal,
    Member,
    MemberChange,
    NewMember,
    NewTeam,
    ProposedMembers,
    Team,
    TeamChange,
    TeamFilter,
    TeamLimits,
)
from deskhand_contracts.writes import Mode
from deskhand_runner.agent.suggest_members import propose
from deskhand_runner.api.access.operate_scope import check_team_change
from deskhand_runner.api.paging import page_of
from deskhand_runner.api.teams.view import describe_team
from deskhand_runner.api.triggers.due_times import with_due_times
from deskhand_runner.db.rows import get
from deskhand_runner.db.tables import DigitalHumanRow, MemberRow, TeamRow, TokenRow
from deskhand_runner.platform.context import Context
from deskhand_runner.platform.models.pool import Connections
from deskhand_runner.platform.packages import Packages
from deskhand_runner.platform.queue import Queues
from deskhand_runner.platform.workspaces.queries import find_workspace
from deskhand_runner.runs.service import Runs
from deskhand_runner.teams import checks, create, deleting, members
from deskhand_runner.teams.changes import apply_team_change, keep
from deskhand_runner.teams.limits import change_limits, team_limits
from deskhand_runner.teams.queries import roster_of
from deskhand_runner.teams.record import TeamRecorder
from deskhand_runner.workers.guest_sync import say_farewells
from deskhand_runner.workers.queueing import TURNS
from deskhand_service.app import API
from deskhand_service.errors import NotFound
from deskhand_service.routes import Routes

route = Routes(API, "Teams")


@route("POST", "/teams", 201)
async def create_team(
    context: Context, packages: Packages, scheduler: SchedulerClient, body: NewTeam, idempotency_key: str | None
) -> Team:
    """Makes a team, with a lead for it."""
    return await get_team(context, scheduler, await create.create(context, packages, body, idempotency_key))


@route("POST", "/team-proposals")
async def propose_members(context: Context, connections: Connections, body: Goal) -> ProposedMembers:
    """Asks the default model for up to 5 members. 422, with advice, if the goal is too vague."""
    return await propose(context, connections, body.goal)


@route("GET", "/teams")
async def list_teams(
    context: Context, scheduler: SchedulerClient, query: TeamFilter, tied_to: str | None
) -> Page[Team]:
    rows = select(TeamRow).filter_by(id=tied_to) if tied_to else select(TeamRow).filter_by(is_kept=True)
    if query.workspace:
        rows = rows.filter_by(workspace_id=(await context.db.read(find_workspace, query.workspace)).id)
    listed = await page_of(context, rows, TeamRow.id, query, lambda s, row: describe_team(s, context, row.id))
    await asyncio.gather(*(with_due_times(scheduler, team) for team in listed.items if team.scheduled))
    return listed


@route("GET", "/teams/{id}")
async def get_team(context: Context, scheduler: SchedulerClient, id: str) -> Team:
    team = await context.db.read(describe_team, context, id)
    return await with_due_times(scheduler, team) if team.scheduled else team


@route("PATCH", "/teams/{id}", scope="operate")
async def change_team(
    context: Context, scheduler: SchedulerClient, id: str, body: TeamChange, caller: TokenRow
) -> Team:
    """A new deadline holds from the next run, a budget from each member's next model request, and all else at once."""

    def change(session: Session) -> None:
        acting = select(MemberRow.id).filter_by(team_id=id).join(DigitalHumanRow).filter_by(mode=Mode.ACT)
        team = get(session, TeamRow, id, lock=True)
        may_act = session.exec(acting).first() is not None or bool(roster_of(session, id).elsewhere)
        check_team_change(caller, team, body, any_acts=may_act)
        apply_team_change(session, id, body)

    await context.db.write(change)
    return await get_team(context, scheduler, id)


@route("POST", "/teams/{id}/keep")
async def keep_team(context: Context, scheduler: SchedulerClient, id: str, body: Keeping) -> Team:
    """Makes a saved team of a temporary collaboration. It goes on, until the team is run while it is idle."""
    await context.db.write(keep, id, body.name)
    return await get_team(context, scheduler, id)


@route("DELETE", "/teams/{id}")
async def dissolve_team(context: Context, runs: Runs, id: str) -> None:
    """Deletes it, with its generated lead and the members built for it. Their runs and ledgers go to the archive.

    Of a joined team, this computer leaves.
    """
    await deleting.dissolve(context, runs, id)
    await say_farewells(context)


@route("POST", "/teams/{id}/members", 201)
async def add_member(context: Context, packages: Packages, id: str, body: NewMember) -> Member:
    return await _view_member(context, id, await create.add_member(context, packages, id, body))


@route("PATCH", "/teams/{id}/members/{member_id}")
async def change_member(context: Context, id: str, member_id: str, body: MemberChange) -> Member:
    """What is set here holds in this team only."""

    def change(session: Session) -> None:
        roster = roster_of(session, id, lock=True)
        members.change(session, roster, members.member_of(roster, member_id), body, context.clock.now())

    await context.db.write(change)
    return await _view_member(context, id, member_id)


@route("DELETE", "/teams/{id}/members/{member_id}")
async def remove_member(context: Context, runs: Runs, id: str, member_id: str) -> None:
    """It leaves the team, and is deleted if it was built for it. 409 for the lead."""
    await deleting.remove_member(context, runs, id, member_id)


@route("DELETE", "/teams/{id}/checks/{check_id}", scope="run")
async def stop_check(context: Context, id: str, check_id: str) -> None:
    """Stops a periodic check. Its setter can set no other on that member in this run."""

    def stop(session: Session) -> None:
        (roster := roster_of(session, id, lock=True)).check_is_hosted()
        recorder = TeamRecorder.going(session, roster, context.clock.now())
        found = [row for row in checks.active(session, recorder.run.id) if row.id == check_id] if recorder else []
        if not (recorder and found):
            raise NotFound(f"There is no periodic check '{check_id}'. It may have ended.")
        found[0].is_forbidden = True
        checks.stop(session, found[0])
        recorder.review()

    await context.db.write(stop)


@route("GET", "/team-limits")
async def get_team_limits(context: Context) -> TeamLimits:
    return await context.db.read(team_limits, context.vault)


@route("PATCH", "/team-limits")
async def change_team_limits(context: Context, queues: Queues, body: TeamLimits) -> TeamLimits:
    """Only the keys that are given change. `turns_at_once` holds at once, and the others from the next run."""
    limits = await context.db.write(change_limits, context.vault, body)
    await queues.set_limit(TURNS, limits.turns_at_once)
    return limits


async def _view_member(context: Context, id: str, member_id: str) -> Member:
    team = await context.db.read(describe_team, context, id)
    return next(member for member in team.members if member.id == member_id)
