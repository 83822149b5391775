"""What the team tools share: the member that calls them."""

from collections.abc import Iterable
from typing import NamedTuple

from deskhand_contracts.events import Event, Limited
from deskhand_runner.db.tables import MemberRow
from deskhand_runner.platform.context import Context
from deskhand_runner.platform.tools import ToolError
from deskhand_runner.runs.context import RunContext
from deskhand_runner.teams.queries import roster_of
from deskhand_runner.teams.roster import Roster


class TeamContext(NamedTuple):
    """A member's place in its team, as this turn began."""

    team_run_id: str
    roster: Roster
    member: MemberRow
    is_collaboration: bool

    @property
    def is_lead(self) -> bool:
        return self.member is self.roster.lead


class MemberTools:
    def __init__(self, context: Context, run: RunContext, team: TeamContext) -> None:
        self.context = context
        self.run = run
        self.team = team
        self.team_run_id = team.team_run_id
        self.read = context.db.read

    async def caller(self) -> tuple[Roster, MemberRow]:
        """Read for each call, so that what the owner changes holds at once."""
        roster = await self.read(roster_of, self.team.roster.team.id)
        if (me := roster.get(self.team.member.id)) is None:
            raise ToolError("You have been removed from the team.")
        return roster, me

    def having_read(self, *throughs: Iterable[str]) -> list[Event]:
        """What came from another computer limits whoever reads it."""
        new = {id for through in throughs for id in through} - self.run.transcript.through
        return [Limited(through=sorted(new))] if new else []
