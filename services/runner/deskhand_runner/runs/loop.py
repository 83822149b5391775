"""The loop: transcript → decider → tool calls → guards → tools → results → transcript."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Protocol

from deskhand_contracts.events import Asked, Ended, Event
from deskhand_runner.runs.transcript import Transcript
from deskhand_runner.tools.interface import Definition, Tools


class Decider(Protocol):
    async def decide(self, transcript: Transcript, tools: Sequence[Definition]) -> list[Event]: ...


async def work(
    transcript: Transcript, decider: Decider, tools: Tools, save: Callable[[list[Event]], Awaitable[None]]
) -> list[Event]:
    """Works until the run ends or has to wait, and returns the events that say so, unsaved.

    Each step is chosen from the saved transcript alone. After a crash or a wait, the same loop
    over the same transcript goes on where it was.
    """
    while True:
        if call := transcript.next_call:
            events = await tools.call(call)
        else:
            events = await decider.decide(transcript, tools.definitions)
        if any(isinstance(event, Asked | Ended) for event in events):
            return events
        await save(events)
        transcript.extend(events)
