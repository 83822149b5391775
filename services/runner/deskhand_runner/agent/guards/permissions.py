"""Keeps from a run the tools that its owner has taken away, and the shell unless they have granted it."""

from collections.abc import Sequence

from deskhand_contracts.events import Call, Event
from deskhand_runner.agent.guards.guard import Guard
from deskhand_runner.agent.tools import shell
from deskhand_runner.platform.tools import Definition, Tools, refused
from deskhand_runner.runs.context import RunContext

NO_SHELL = "Refused: the owner has not granted the shell, or it has no sandbox here. Say so in your report."

_GROUPS = dict.fromkeys(("Read", "Write", "Edit", "Glob", "Grep", "Skill"), "files") | {"WebFetch": "web"}


class AllowedTools(Guard):
    def __init__(self, run: RunContext, inner: Tools, *, has_shell: bool) -> None:
        super().__init__(run, inner)
        self._has_shell = has_shell

    @property
    def definitions(self) -> Sequence[Definition]:
        return [tool for tool in self.inner.definitions if not self._is_off(tool.name)]

    async def call(self, call: Call) -> list[Event]:
        exists = call.tool.startswith("browser_") or any(tool.name == call.tool for tool in self.inner.definitions)
        if exists and self._is_off(call.tool):
            return refused(
                call, NO_SHELL if call.tool == shell.NAME else f"Refused: the owner has taken {call.tool} away."
            )
        return await self.inner.call(call)

    def _is_off(self, tool: str) -> bool:
        if tool == shell.NAME:
            return not self._has_shell
        return _GROUPS.get(tool, tool.partition("_")[0]) in self.run.digital_human.tools_off
