"""The loop: transcript → decider → tool calls → guards → tools → results → transcript."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Protocol

from deskhand_contracts.events import Concluded, Ended, Event, TurnEnded
from deskhand_runner.platform.tools import Definition, Tools
from deskhand_runner.runs.context import RunContext
from deskhand_runner.runs.record import Outdated
from deskhand_runner.runs.transcript import Transcript


class Decider(Protocol):
    async def decide(self, transcript: Transcript, tools: Sequence[Definition]) -> list[Event]: ...


async def work(run: RunContext, decider: Decider, tools: Tools) -> list[Event]:
    """Works until the run or the turn ends, and returns the events that say so, unsaved. `Halt` leaves it sooner.

    Each step is chosen from the saved transcript alone. After a crash or a wait, the same loop
    over the same transcript goes on where it was.
    """
    while True:
        if call := run.transcript.next_call:
            events = await tools.call(call)
        else:
            events = await decider.decide(run.transcript, tools.definitions)
        if any(isinstance(event, Ended | TurnEnded | Concluded) for event in events):
            return events
        with suppress(Outdated):
            await run.record(events)
