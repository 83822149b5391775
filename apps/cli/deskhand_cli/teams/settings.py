"""Commands that make, show, change and dissolve a team."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from deskhand_cli.commands.guards import LimitList, budget_change
from deskhand_cli.connection import connected, find
from deskhand_cli.failure import Failure
from deskhand_cli.teams.describing import describe_team
from deskhand_cli.teams.file import read_team
from deskhand_cli.teams.naming import TeamName, find_team
from deskhand_cli.terminal import AsJson, brief, given, moment, progress, say, show, table
from deskhand_contracts.api import Deskhand
from deskhand_contracts.teams import NewMember, NewTeam, TeamChange, TeamLimits

Yes = Annotated[bool, typer.Option("--yes", help="Do not ask.")]


class Coordination(StrEnum):
    FREE = "free"
    MANAGED = "managed"


class Escalation(StrEnum):
    LEAD = "lead"
    OWNER = "owner"


Escalates = Annotated[Escalation | None, typer.Option(help="Whom a member's question goes to first.")]


async def list_teams(as_json: AsJson = False) -> None:
    """List the teams."""
    async with connected() as deskhand:
        items = await deskhand.teams()
    rows = [
        (
            it.name,
            it.state,
            moment(it.next_due[0]) if it.next_due else "",
            it.last_run.status if it.last_run else "",
            it.id,
        )
        for it in items
    ]
    listing = table(["Name", "State", "Next due", "Last run", "Id"], rows)
    show(as_json, {"items": items, "next": None}, listing if items else "None yet. Try `deskhand team create --help`.")


async def create(
    file: Annotated[Path | None, typer.Argument(help="A team.yaml, or its folder. Options override it.")] = None,
    name: str | None = None,
    goal: str | None = None,
    member: Annotated[list[str] | None, typer.Option(metavar="NAME", help="A Digital Human. Repeat it.")] = None,
    ai: Annotated[bool, typer.Option("--ai", help="Let the model propose members, for you to confirm.")] = False,
    mode: Coordination | None = None,
    escalation: Escalates = None,
    workspace: Annotated[str | None, typer.Option(help="For the lead and new members.")] = None,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Create a team, from a file or from a name, a goal and members."""
    if not (file or (name and goal)):
        raise Failure("Give a team file, or --name and --goal.")
    async with connected() as deskhand:
        written = dict(read_team(file, await deskhand.digital_humans())) if file else {}
        wanted = NewTeam(**written | given(name=name, goal=goal, mode=mode, escalation=escalation, workspace=workspace))
        if any(team.name.casefold() == wanted.name.casefold() for team in await deskhand.teams()):
            raise Failure(f"There is a team '{wanted.name}' already. Use `deskhand team set`, or give another --name.")
        wanted.members += [NewMember(digital_human_id=(await find(deskhand, one)).id) for one in member or []]
        wanted.members += await _confirmed_proposal(deskhand, wanted.goal, yes) if ai else []
        team = await deskhand.create_team(wanted)
    show(as_json, team, f"{describe_team(team)}\n\nRun it with: deskhand team run {team.id}")


async def show_team(team: TeamName, as_json: AsJson = False) -> None:
    """Show a team's settings and members."""
    async with connected() as deskhand:
        found = await find_team(deskhand, team)
    show(as_json, found, describe_team(found))


async def set_team(
    team: TeamName,
    rename: str | None = None,
    goal: str | None = None,
    mode: Coordination | None = None,
    escalation: Escalates = None,
    deadline_hours: Annotated[float | None, typer.Option(help="How long a run may last.")] = None,
    per_run: LimitList = None,
    per_day: LimitList = None,
    as_json: AsJson = False,
) -> None:
    """Change a team's settings and budget."""
    change = given(name=rename, goal=goal, mode=mode, escalation=escalation, deadline_hours=deadline_hours)
    await _apply(team, as_json, budget=budget_change(per_run, per_day), **change)


async def schedule(
    team: TeamName,
    every: Annotated[str | None, typer.Option(help="An interval, such as 30m.")] = None,
    cron: Annotated[str | None, typer.Option(help="Times, such as '0 9 * * 1'.")] = None,
    on: Annotated[bool | None, typer.Option("--on/--off", help="At first it is off, and hourly.")] = None,
    as_json: AsJson = False,
) -> None:
    """Set when a team runs by itself."""
    await _apply(team, as_json, **given(scheduled=on, schedule=given(every=every, cron=cron) or None))


async def trigger(team: TeamName, as_json: AsJson = False) -> None:
    """Print a curl command that starts the team, with a new token for that team alone."""
    async with connected() as deskhand:
        issued, command = await deskhand.add_trigger(await find_team(deskhand, team), deskhand.url)
    say(f"Keep it now. `input` is an optional brief. To end it: deskhand token --revoke {issued.id}", err=True)
    show(as_json, {"command": command, **dict(issued)}, command)


async def limits(
    turn_minutes: Annotated[float | None, typer.Option(help="How long a member may work in one turn.")] = None,
    messages: Annotated[int | None, typer.Option(help="Messages between members in one run.")] = None,
    chain: Annotated[int | None, typer.Option(help="Replies in a row with neither the lead nor you in them.")] = None,
    turns_at_once: int | None = None,
    as_json: AsJson = False,
) -> None:
    """Show or set the limits for all teams."""
    change = given(turn_minutes=turn_minutes, messages=messages, chain=chain, turns_at_once=turns_at_once)
    async with connected() as deskhand:
        now = await (deskhand.change_team_limits(TeamLimits(**change)) if change else deskhand.team_limits())
    show(as_json, now, table(["Limit", ""], [(name.replace("_", "-"), f"{value:g}") for name, value in now]))


async def dissolve(team: TeamName, yes: Yes = False, as_json: AsJson = False) -> None:
    """Delete a team, with its generated lead and the members built for it. Their runs go to the archive."""
    async with connected() as deskhand:
        found = await find_team(deskhand, team)
        lost = ", ".join(["its settings", *(member.name for member in found.members if member.is_built)])
        if not yes:
            going = "" if found.state == "idle" else "Its run is still going. "
            typer.confirm(f"{going}Delete {found.name}, with {lost}?", abort=True, err=True)
        await deskhand.dissolve_team(found.id)
    show(as_json, {"id": found.id}, f"Dissolved {found.name}.")


async def _confirmed_proposal(deskhand: Deskhand, goal: str, yes: bool) -> list[NewMember]:
    with progress("The model proposes members"):
        proposed = (await deskhand.propose_members(goal)).members
    say(
        table(["Name", "Role"], [(member.name, brief(" ".join(member.role.split()), 400)) for member in proposed]),
        err=True,
    )
    if not yes:
        typer.confirm("Build these members, and create the team?", abort=True, err=True)
    return [NewMember(**dict(member)) for member in proposed]


async def _apply(name: str, as_json: bool, /, **change: Any) -> None:
    async with connected() as deskhand:
        team = await deskhand.change_team((await find_team(deskhand, name)).id, TeamChange(**change))
    show(as_json, team, describe_team(team))
