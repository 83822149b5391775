"""Puts the placeholder in place of any secret that a tool's result holds."""

from deskhand_contracts.events import Call, Event, Returned
from deskhand_runner.agent.guards.guard import Guard


class Redaction(Guard):
    async def call(self, call: Call) -> list[Event]:
        events = await self.inner.call(call)
        for event in events:
            if isinstance(event, Returned):
                event.value = self.run.secrets.redactor.value(event.value)
        return events
