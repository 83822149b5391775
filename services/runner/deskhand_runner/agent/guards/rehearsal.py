"""Stages a rehearsal's memory changes and files, so that work that was only held is not remembered as done."""

from deskhand_contracts.events import Call, Event, Remembered
from deskhand_contracts.writes import Mode
from deskhand_runner.agent.guards.guard import Guard


class StagedMemory(Guard):
    async def call(self, call: Call) -> list[Event]:
        events = await self.inner.call(call)
        for event in events:
            if isinstance(event, Remembered):
                _, mode = await self.run.as_it_is_now()
                event.staged = mode == Mode.REHEARSE or bool(self.run.transcript.staged)
        return events


class StagedFiles(Guard):
    """For a run that began in another mode, and is set to rehearse as it goes."""

    async def call(self, call: Call) -> list[Event]:
        if (staging := self.run.files.staging) and not staging.is_on:
            _, mode = await self.run.as_it_is_now()
            staging.is_on = mode == Mode.REHEARSE
        return await self.inner.call(call)
