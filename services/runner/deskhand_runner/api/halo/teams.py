"""Halo's routes for teams. Each is a translation of one of ours."""

from typing import Any

from sqlmodel import Session, col, select

from deskhand_contracts import halo
from deskhand_contracts.halo import Success
from deskhand_contracts.runs import UNFINISHED, RunRequest, Status, Wait
from deskhand_runner.api.teams.runs import start_team_run
from deskhand_runner.db.tables import TeamRow, TeamRunRow, TokenRow
from deskhand_runner.platform.context import Context
from deskhand_runner.runs.service import Runs
from deskhand_runner.teams.stopping import pause
from deskhand_service.routes import Routes

route = Routes("/api/teams", "Halo's routes", halo.Failure)

_STATUSES: dict[str | None, Any] = {None: "idle", Status.WAITING: "waiting_user"}


@route("GET", "")
async def list_halo_teams(context: Context, query: halo.AppFilter, tied_to: str | None) -> Success[list[halo.Team]]:
    """The teams."""

    def listed(session: Session) -> list[halo.Team]:
        unfinished = select(TeamRunRow.team_id, TeamRunRow.status).where(col(TeamRunRow.status).in_(UNFINISHED))
        going = dict(session.exec(unfinished).all())
        return [
            halo.Team(id=row.id, name=row.name, status=_STATUSES.get(going.get(row.id), "running"))
            for row in session.exec(select(TeamRow).filter_by(is_kept=True).order_by(col(TeamRow.id).desc()))
            if tied_to in (None, row.id) and query.space_id in (None, row.workspace_id)
        ]

    return Success(data=await context.db.read(listed))


@route("POST", "/{id}/run", scope="run")
async def run_halo_team(
    context: Context, runs: Runs, id: str, body: halo.TeamBrief, idempotency_key: str | None, caller: TokenRow
) -> Success[halo.TeamRun]:
    """Starts a run, and does not wait for it."""
    run = await start_team_run(context, runs, id, RunRequest(input=body.input), Wait(), idempotency_key, caller)
    return Success(data=halo.TeamRun(run_id=run.id))


@route("POST", "/{id}/pause", scope="run")
async def pause_halo_team(context: Context, runs: Runs, id: str) -> Success[halo.TeamRun]:
    """Stops the run that is going, if there is one."""
    return Success(data=halo.TeamRun(run_id=await pause(context, runs, id)))
