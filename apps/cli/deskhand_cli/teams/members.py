"""Commands for a team's members."""

from enum import StrEnum
from typing import Annotated

import typer

from deskhand_cli.connection import connected, find
from deskhand_cli.teams.describing import describe_team
from deskhand_cli.teams.naming import TeamName, find_member, find_team
from deskhand_cli.teams.settings import Yes
from deskhand_cli.terminal import AsJson, given, show
from deskhand_contracts.api import Deskhand
from deskhand_contracts.teams import MemberChange, NewMember


class Limit(StrEnum):
    READ = "read"
    WRITE_FILES = "write_files"
    EVERYTHING = "everything"


OthersMay = Annotated[Limit | None, typer.Option(help="What people on other computers can have it do. At first, read.")]
MemberName = Annotated[str, typer.Argument(metavar="MEMBER")]
Duty = Annotated[str | None, typer.Option(help="What it does in this team. Teammates read it.")]
ReportsTo = Annotated[str | None, typer.Option(metavar="MEMBER", help="Its reporting line, in managed mode.")]


async def add(
    team: TeamName,
    name: Annotated[str, typer.Argument(help="A Digital Human, or with --instructions the name of a new one.")],
    instructions: Annotated[str | None, typer.Option(help="Make a new Digital Human, with these.")] = None,
    duty: Duty = None,
    called: Annotated[str | None, typer.Option("--as", metavar="NAME", help="What teammates call it.")] = None,
    reports_to: ReportsTo = None,
    others_may: OthersMay = None,
    as_json: AsJson = False,
) -> None:
    """Add a member."""
    async with connected() as deskhand:
        id = (await find_team(deskhand, team)).id
        who = {"name": name} if instructions else {"digital_human_id": (await find(deskhand, name)).id}
        wanted = who | given(instructions=instructions, name=called, duty=duty, reports_to=reports_to)
        await deskhand.add_member(id, NewMember(**wanted, **given(others_may=others_may)))
        await _show(deskhand, id, as_json)


async def change(
    team: TeamName,
    member: MemberName,
    duty: Duty = None,
    rename: str | None = None,
    reports_to: ReportsTo = None,
    checks: Annotated[bool | None, typer.Option(help="Let teammates set a periodic check on it.")] = None,
    others_may: OthersMay = None,
    lead: Annotated[bool, typer.Option("--lead", help="Make it the lead.")] = False,
    as_json: AsJson = False,
) -> None:
    """Change a member, in this team only."""
    wanted = given(duty=duty, name=rename, reports_to=reports_to, accepts_checks=checks, is_lead=lead or None)
    async with connected() as deskhand:
        found = await find_team(deskhand, team)
        await deskhand.change_member(
            found.id, find_member(found, member).id, MemberChange(**wanted, **given(others_may=others_may))
        )
        await _show(deskhand, found.id, as_json)


async def remove(team: TeamName, member: MemberName, yes: Yes = False, as_json: AsJson = False) -> None:
    """Take a member out. One that was built for the team is deleted."""
    async with connected() as deskhand:
        found = await find_team(deskhand, team)
        leaver = find_member(found, member)
        if leaver.is_built and not (yes or leaver.is_lead):
            typer.confirm("It was built for this team. Delete it, with its memory and login?", abort=True, err=True)
        await deskhand.remove_member(found.id, leaver.id)
        await _show(deskhand, found.id, as_json)


async def _show(deskhand: Deskhand, id: str, as_json: bool) -> None:
    team = await deskhand.team(id)
    show(as_json, team, describe_team(team))
