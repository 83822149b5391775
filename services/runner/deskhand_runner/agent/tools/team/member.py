"""What the team tools share: the member that calls them."""

from collections.abc import Iterable
from typing import NamedTuple

from deskhand_contracts.events import Event, Limited
from deskhand_runner.agent.context import RunContext, TeamContext
from deskhand_runner.db.tables import MemberRow
from deskhand_runner.platform.tools import ToolError
from deskhand_runner.teams.queries import roster_of
from deskhand_runner.teams.roster import Roster


class Caller(NamedTuple):
    roster: Roster
    me: MemberRow


class MemberTools:
    def __init__(self, job: RunContext, place: TeamContext) -> None:
        self.job = job
        self.place = place
        self.run_id = place.team_run_id
        self.read = job.runner.database.read

    async def caller(self) -> Caller:
        """Read for each call, so that what the owner changes holds at once."""
        roster = await self.read(roster_of, self.place.roster.team.id)
        if (me := roster.get(self.place.member.id)) is None:
            raise ToolError("You have been removed from the team.")
        return Caller(roster, me)

    def having_read(self, *throughs: Iterable[str]) -> list[Event]:
        """What came from another computer limits whoever reads it."""
        new = {id for through in throughs for id in through} - self.job.transcript.through
        return [Limited(through=sorted(new))] if new else []
