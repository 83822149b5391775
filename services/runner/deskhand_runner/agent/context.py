"""All that one run works with."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import NamedTuple

from sqlmodel import Session

from deskhand_contracts.events import Asked, Concluded, Ended, Event
from deskhand_contracts.memory import Memory
from deskhand_contracts.runs import Answer, Trigger
from deskhand_contracts.teams import TeamLimits
from deskhand_contracts.writes import Mode
from deskhand_dhp.package import Package
from deskhand_runner.conversations.history import ConversationContext
from deskhand_runner.db.tables import DigitalHumanRow, MemberRow, Setup
from deskhand_runner.digital_humans.memory.queries import recall
from deskhand_runner.digital_humans.memory.rules import changed
from deskhand_runner.digital_humans.secrets import Secrets
from deskhand_runner.platform.context import Runner
from deskhand_runner.platform.workspaces.files import WorkspaceFiles
from deskhand_runner.runs.transcript import Transcript
from deskhand_runner.teams.roster import Roster


class Halt(Exception):
    """Raised by a tool or a guard: the run must wait for an answer, or end."""

    def __init__(self, event: Asked | Ended | Concluded) -> None:
        self.event = event


class TeamContext(NamedTuple):
    """A member's place in its team, as this turn began."""

    team_run_id: str
    roster: Roster
    member: MemberRow
    limits: TeamLimits
    is_collaboration: bool

    @property
    def is_lead(self) -> bool:
        return self.member is self.roster.lead


@dataclass(frozen=True)
class RunContext:
    runner: Runner
    run_id: str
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
    place: TeamContext | None
    """Set for a member's turn."""
    talk: ConversationContext | None
    """Set for a conversation's turn."""
    browser_used: asyncio.Event

    def ask(self, question: Asked) -> Answer:
        """The owner's answer. Until there is one, the run waits, and then makes the same call again."""
        if answer := self.transcript.answers.get(question.key):
            return answer
        raise Halt(question)

    async def as_it_is_now(self) -> tuple[DigitalHumanRow, Mode]:
        """A stricter mode holds from the next call. A looser one waits for the next run."""
        row = await self.runner.digital_human(self.digital_human.id)
        return row, min(Mode(row.mode), self.setup.mode, key=list(Mode).index)

    async def memory(self) -> Memory:
        """With what this run has staged."""
        memory = await self.runner.database.read(recall, self.digital_human.id)
        for change in self.transcript.staged:
            memory = changed(memory, change, {})
        return memory
