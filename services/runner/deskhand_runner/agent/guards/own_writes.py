"""Notes what a run changes on disk, so that its own file triggers are not set off by it."""

import time
from collections.abc import Collection
from pathlib import Path

from deskhand_contracts.events import Call, Event
from deskhand_runner.agent.guards.guard import Guard
from deskhand_runner.agent.tools import shell
from deskhand_runner.digital_humans.triggers import own_writes
from deskhand_runner.platform import sandbox
from deskhand_runner.platform.tools import Tools
from deskhand_runner.runs.context import RunContext
from deskhand_service.database import Database

_LONGEST_CALL_NS = shell.MAX_MILLISECONDS * 10**6


class OwnWrites(Guard):
    def __init__(
        self, run: RunContext, inner: Tools, db: Database, watchers: list[str], writing: Collection[str]
    ) -> None:
        """`watchers` are the ids of those among its Digital Human and its team that have a file trigger."""
        super().__init__(run, inner)
        self._db = db
        self._watchers = watchers
        self._writing = writing

    async def call(self, call: Call) -> list[Event]:
        database, written, now = self._db, self.run.files.written, time.time_ns()
        spans = [(path, now, now + _LONGEST_CALL_NS) for path in self._within_reach_of(call.tool)]
        rows = await database.write(own_writes.note, self._watchers, spans) if spans else []
        try:
            return await self.inner.call(call)
        finally:
            if rows:
                await database.write(own_writes.close, rows, time.time_ns())
            if written:
                await database.write(own_writes.note, self._watchers, written.copy())
                written.clear()

    def _within_reach_of(self, tool: str) -> list[Path]:
        """What another process changes cannot be seen, so all that it could change while it runs counts."""
        if tool == shell.NAME and sandbox.has_sandbox():
            return [self.run.files.root, *(Path(it.path) for it in self.run.digital_human.folders if it.writable)]
        return [Path("/")] if tool in self._writing else []
