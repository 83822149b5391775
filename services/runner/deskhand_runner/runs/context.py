"""All that one run works with, and all that differs from one kind of run to another."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from sqlmodel import Session

from deskhand_contracts.budgets import Limits
from deskhand_contracts.events import Actor, Asked, Call, Concluded, Decided, Ended, Event, Wrote
from deskhand_contracts.memory import Memory
from deskhand_contracts.peers import OthersMay
from deskhand_contracts.runs import Answer, Trigger, Usage
from deskhand_contracts.writes import Mode, Write
from deskhand_dhp.package import Package
from deskhand_runner.db.tables import DigitalHumanRow, Setup
from deskhand_runner.digital_humans.memory.rules import changed
from deskhand_runner.digital_humans.secrets import Secrets
from deskhand_runner.platform.tools import Tool
from deskhand_runner.platform.workspaces.files import WorkspaceFiles
from deskhand_runner.runs.transcript import Transcript


class Halt(Exception):
    """Raised by a tool or a guard: the run must wait for an answer, or end."""

    def __init__(self, event: Asked | Ended | Concluded) -> None:
        self.event = event


class BudgetBalance(NamedTuple):
    period: str
    limits: Limits
    spent: Usage
    reserved: Usage = Usage()
    """By other runs that are at work."""
    is_the_teams: bool = False


class RunKind(Protocol):
    """The kinds are in `agent/kinds/`, and `app.py` names them.

    One is made for each transaction that changes a run. Making it takes the locks that come before the run's own.
    """

    team_id: str | None = None
    may_use_a_routine: bool = False
    is_attended: bool = False
    """The owner steers it, and reads each reply."""
    can_ask: bool = True
    stages_files: bool = True
    streams: bool = False
    turn_minutes: float | None = None
    """The deadline of each turn, if not the Digital Human's own for the whole run."""
    shared_limits: Sequence[Limits] = ()
    """Those that it shares with other Digital Humans."""
    shares_files_with: Sequence[str] = ()
    """The runs whose staged files it sees."""
    earlier: Sequence[Event] = ()
    """What its model remembers of other runs."""

    # These are called in the transaction.

    def begin(self) -> bool:
        """A worker is about to take the run. False if it has nothing to do yet."""
        return True

    def on_event(self, actor: Actor, event: Event) -> None:
        """Appends the event, or another in its place, and does what it means for this kind."""

    def on_usage(self, usage: Usage) -> None:
        return

    def on_reconciled(self) -> None:
        return

    def balances(self) -> list[BudgetBalance]:
        """Of its `shared_limits`."""
        return []

    # These are called while the run works, on the one that began it. Its rows are as they were then.

    def instructions(self, run: "RunContext") -> str: ...

    def opening(self, run: "RunContext", memory: Memory) -> str: ...

    def tools(self, run: "RunContext") -> list[Tool]: ...

    def after_a_reply(self, run: "RunContext", reply: Decided) -> list[Event]:
        """What follows when the model replies with no call."""

    def is_last_call(self, call: Call) -> bool:
        """Such a call needs no budget, so that a run which has done its work may still say so."""
        return False

    async def others_may(self, run: "RunContext") -> OthersMay:
        """What it may do for people on other computers. Read anew each time, so that a change holds at once."""
        return "everything"


@dataclass(frozen=True)
class RunContext:
    id: str
    kind: RunKind
    trigger: Trigger
    setup: Setup
    package: Package
    digital_human: DigitalHumanRow
    """As it was when this segment began."""
    secrets: Secrets
    files: WorkspaceFiles
    transcript: Transcript
    record: Callable[[list[Event]], Awaitable[None]]
    """Saves events and adds them to the transcript. Raises if the run has been stopped."""
    record_from: Callable[[Callable[[Session], list[Event]]], Awaitable[list[Event]]]
    """Saves the events that a function makes, in the transaction in which it ran, with the Digital Human locked."""
    reload: Callable[[], Awaitable[DigitalHumanRow]]
    recall: Callable[[], Awaitable[Memory]]
    browser_used: asyncio.Event

    async def save_writes(self, writes: Iterable[Write]) -> None:
        if events := list[Event](Wrote(write=write) for write in writes):
            await self.record(events)

    def ask(self, question: Asked) -> Answer:
        """The owner's answer. Until there is one, the run waits, and then makes the same call again."""
        if answer := self.transcript.answers.get(question.key):
            return answer
        raise Halt(question)

    async def as_it_is_now(self) -> tuple[DigitalHumanRow, Mode]:
        """A stricter mode holds from the next call. A looser one waits for the next run."""
        row = await self.reload()
        return row, min(Mode(row.mode), self.setup.mode, key=list(Mode).index)

    async def memory(self) -> Memory:
        """With what this run has staged."""
        memory = await self.recall()
        for change in self.transcript.staged:
            memory = changed(memory, change, {})
        return memory
