"""Finds the team, member or run that the user named."""

from typing import Annotated

import typer

from deskhand_cli.connection import among
from deskhand_cli.failure import Failure
from deskhand_contracts.api import Deskhand
from deskhand_contracts.runs import is_team_run
from deskhand_contracts.teams import Member, Team

TeamName = Annotated[str, typer.Argument(metavar="TEAM", help="A team's name, the start of it, or its id.")]
TeamOrRun = Annotated[str, typer.Argument(metavar="TEAM", help="A team, for its latest run, or a run's id.")]


async def find_team(deskhand: Deskhand, name: str) -> Team:
    return among(await deskhand.teams(), name, "team", "deskhand team list")


def find_member(team: Team, name: str) -> Member:
    return among(team.members, name, "member", f"deskhand team show {team.id}")


async def find_team_run(deskhand: Deskhand, name_or_id: str) -> str:
    if is_team_run(name_or_id):
        return name_or_id
    team = await find_team(deskhand, name_or_id)
    if team.last_run is None:
        raise Failure(f"{team.name} has not run yet.")
    return team.last_run.id
