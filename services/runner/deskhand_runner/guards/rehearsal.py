"""Stages a rehearsal's memory changes, so that work that was only held is not remembered as done."""

from deskhand_contracts.events import Call, Event, Remembered
from deskhand_contracts.writes import Mode
from deskhand_runner.guards.guard import Guard


class StagedMemory(Guard):
    async def call(self, call: Call) -> list[Event]:
        events = await self.inner.call(call)
        for event in events:
            if isinstance(event, Remembered):
                _, mode = await self.job.as_it_is_now()
                event.staged = mode == Mode.REHEARSE or bool(self.job.transcript.staged)
        return events
