"""What people on other computers can have a member do."""

from deskhand_contracts.events import Call, Event
from deskhand_contracts.peers import OthersMay
from deskhand_runner.agent.context import RunContext
from deskhand_runner.agent.guards.guard import Guard
from deskhand_runner.platform.tools import refused
from deskhand_runner.teams.queries import roster_of

# Whatever is not named here is refused, so a new tool needs no thought to be safe.
_READING = {"Read", "Glob", "Grep", "Skill", "memory_read", "report_to_user"}
_ALLOWED = {"read": _READING, "write_files": _READING | {"Write", "Edit"}}
_MAY_ONLY = {"read": "read", "write_files": "read, and write files"}


class OtherComputers(Guard):
    async def call(self, call: Call) -> list[Event]:
        if call.tool.startswith("team_") or (limit := await limit_of(self.job)) == "everything":
            return await self.inner.call(call)
        if call.tool not in _ALLOWED[limit]:
            return refused(
                call,
                f"Refused: this work was asked for from another computer, for which you may only {_MAY_ONLY[limit]}. "
                "Only your owner can change that. Tell whoever asked, and do not ask a teammate to do it.",
            )
        # A skill's scripts run later, in the signed-in browser.
        self.job.files.close_skills()
        return await self.inner.call(call)


async def limit_of(job: RunContext) -> OthersMay:
    """Read anew each time, so that what the owner changes holds at once."""
    if not (job.place and job.transcript.through):
        return "everything"
    roster = await job.runner.database.read(roster_of, job.place.roster.team.id)
    return roster.limit_through({*job.transcript.through, job.place.member.id})
