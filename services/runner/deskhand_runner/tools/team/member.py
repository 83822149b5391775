"""What the team tools share: the member that calls them."""

from typing import NamedTuple

from sqlmodel import Session, select

from deskhand_runner.runs.job import Job, Place
from deskhand_runner.tables import MemberRow, MessageRow
from deskhand_runner.teams.roster import Roster
from deskhand_runner.teams.store import roster_of
from deskhand_runner.tools.interface import ToolError


class Caller(NamedTuple):
    roster: Roster
    me: MemberRow


class MemberTools:
    def __init__(self, job: Job, place: Place) -> None:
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

    async def check_may_write(self, caller: Caller, to: MemberRow) -> None:
        roster, me = caller
        contacts = roster.contacts_of(me)
        if to not in contacts and not (me is roster.lead and await self.read(self._has_asked, to)):
            raise ToolError(
                "Refused: this team is managed, so messages follow the reporting lines. "
                f"You can write to: {', '.join(member.name for member in contacts)}."
            )

    def _has_asked(self, session: Session, member: MemberRow) -> bool:
        """A question goes straight to the lead, so its answer may come straight back."""
        asked = select(MessageRow.id).where(
            MessageRow.run_id == self.run_id, MessageRow.sender_id == member.id, MessageRow.kind == "question"
        )
        return session.exec(asked.limit(1)).first() is not None
