"""A run whose lesson broke has not gone well until the model has done the item, whatever it reports."""

from deskhand_contracts.events import Call, Ended, Event, HandedOver
from deskhand_contracts.runs import Status
from deskhand_runner.agent.guards.guard import Guard
from deskhand_runner.agent.tools.lessons.items import writes_for


class Mending(Guard):
    async def call(self, call: Call) -> list[Event]:
        events, transcript = await self.inner.call(call), self.run.transcript
        for handed in transcript.all(HandedOver):
            is_unmended = handed.item and not writes_for(transcript, handed.item)
            if is_unmended or handed.other_fault:
                failed = Ended(status=Status.FAILED, reason=handed.reason if is_unmended else handed.other_fault)
                return [failed if isinstance(event, Ended) else event for event in events]
        return events
