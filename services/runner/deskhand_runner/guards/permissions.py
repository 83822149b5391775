"""Keeps from a run the tools that its owner has taken away."""

from collections.abc import Sequence

from deskhand_contracts.events import Call, Event
from deskhand_runner.guards.guard import Guard
from deskhand_runner.tools.interface import Definition, refused


def _group_of(tool: str) -> str | None:
    """None for the report, which every run needs, and for what every member needs."""
    if tool == "report_to_user" or tool.startswith("team_"):
        return None
    return tool.partition("_")[0] if tool.startswith(("browser_", "memory_")) else "files"


class Permissions(Guard):
    @property
    def definitions(self) -> Sequence[Definition]:
        return [tool for tool in self.inner.definitions if not self._is_off(tool.name)]

    async def call(self, call: Call) -> list[Event]:
        if self._is_off(call.tool) and any(tool.name == call.tool for tool in self.inner.definitions):
            return refused(call, f"Refused: the owner has taken {call.tool} away.")
        return await self.inner.call(call)

    def _is_off(self, tool: str) -> bool:
        return _group_of(tool) in self.job.digital_human.tools_off
