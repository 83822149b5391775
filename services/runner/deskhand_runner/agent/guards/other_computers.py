"""What people on other computers can have a member do."""

from deskhand_contracts.events import Call, Event
from deskhand_runner.agent.guards.guard import Guard
from deskhand_runner.platform.tools import refused

# Whatever is not named here is refused, so a new tool needs no thought to be safe.
_READING = {"Read", "Glob", "Grep", "Skill", "memory_read", "report_to_user"}
_ALLOWED = {"read": _READING, "write_files": _READING | {"Write", "Edit"}}
_MAY_ONLY = {"read": "read", "write_files": "read, and write files"}


class OtherComputers(Guard):
    async def call(self, call: Call) -> list[Event]:
        if call.tool.startswith("team_") or (limit := await self.run.kind.others_may(self.run)) == "everything":
            return await self.inner.call(call)
        if call.tool not in _ALLOWED[limit]:
            return refused(
                call,
                f"Refused: this work was asked for from another computer, for which you may only {_MAY_ONLY[limit]}. "
                "Only your owner can change that. Tell whoever asked, and do not ask a teammate to do it.",
            )
        # A skill's scripts run later, in the signed-in browser.
        self.run.files.close_skills()
        return await self.inner.call(call)
