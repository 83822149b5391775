"""A run's events so far, and what follows from them. No I/O."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

from pydantic import JsonValue

from deskhand_contracts.events import (
    Answered,
    Blocked,
    Call,
    CurrentItem,
    Decided,
    Event,
    HandedOver,
    Judged,
    Limited,
    Received,
    Remembered,
    Returned,
    Wrote,
)
from deskhand_contracts.memory import MemoryChange
from deskhand_contracts.runs import Answer, DeciderName, Usage
from deskhand_contracts.writes import Write
from deskhand_runner.platform.tools import Definition, name_among

Kind = TypeVar("Kind")

CUT_OFF = "Your last turn ended before this call did. It may have had an effect, so look before you repeat it."


class Transcript:
    def __init__(self, events: Iterable[Event] = ()) -> None:
        self.events: list[Event] = []
        self.length = 0
        """How many events it was given. `events` also holds results for the calls that a failed turn left."""
        self.replies: list[int] = []
        """Where in `events` each of the model's replies is."""
        self.latest_mail = 0
        """Where in `events` it is."""
        self.calls_before_turn = 0
        self.calls: list[Call] = []
        self.results: list[Returned] = []
        """Calls are made one by one, in order, so each result has the position of its call."""
        self.last_url: str | None = None
        self.decider: DeciderName | None = None
        self.usage = Usage()
        self.answers: dict[str, Answer] = {}
        self.staged: list[MemoryChange] = []
        self.blocked: set[str] = set()
        self.through: set[str] = set()
        """The members whose limits for other computers hold for this one."""
        self.writes: dict[str, Write] = {}
        """Each in its latest state."""
        self.journaled: dict[str, dict[str, None]] = defaultdict(dict)
        """The ids of each request's writes: one for each item that it names."""
        self.action_results: dict[str, Returned] = {}
        self._by_kind: dict[type, list[Any]] = defaultdict(list)
        self.extend(events)

    def extend(self, events: Iterable[Event]) -> None:
        for event in events:
            self.length += 1
            self.events.append(event)
            self._by_kind[type(event)].append(event)
            match event:
                case Decided():
                    self.calls += event.calls
                    self.replies += [len(self.events) - 1] if event.verbatim else []
                    self.decider = event.decider
                    self.usage += event.usage
                case Returned():
                    self.results.append(event)
                    self.last_url = event.url or self.last_url
                    self.usage += Usage(steps=1)
                case Judged():
                    self.usage += event.usage
                case Received():
                    self._begin_turn()
                case Limited():
                    self.through.update(event.through)
                case Answered():
                    self.answers[event.key] = event.answer
                case Remembered(staged=True):
                    self.staged.append(event.change)
                case Blocked():
                    self.blocked.update(event.origins)
                case Wrote(write=write, result=result):
                    self.writes[write.id] = write
                    for request in write.requests:
                        self.journaled[request.id][write.id] = None
                    self.action_results |= {write.id: result} if result else {}

    @property
    def next_call(self) -> Call | None:
        return self.calls[len(self.results)] if len(self.calls) > len(self.results) else None

    @property
    def item(self) -> CurrentItem | None:
        """The one that a lesson is working on, or has handed to the model."""
        if handed_over := self.all(HandedOver):
            return handed_over[0].item
        return call.item if (call := self.next_call) else None

    def all(self, kind: type[Kind]) -> list[Kind]:
        return self._by_kind[kind]

    def with_its_code(self, error: str) -> str:
        """A call's error, which has lost its code on the way through a routine."""
        return next((str(result.value) for result in reversed(self.results) if result.value == error), error)

    def has_asked_about(self, call_id: str) -> bool:
        return any(key.startswith(f"{call_id}/") for key in self.answers)

    def number(
        self, wanted: Iterable[tuple[str, dict[str, JsonValue] | str]], tools: Sequence[Definition]
    ) -> list[Call]:
        """Makes calls of a decider's choices: each a tool's name with its arguments, or with their fault."""
        return [
            Call(id=f"c{n}", tool=name_among(tools, tool), args={}, fault=args)
            if isinstance(args, str)
            else Call(id=f"c{n}", tool=name_among(tools, tool), args=args)
            for n, (tool, args) in enumerate(wanted, start=len(self.calls) + 1)
        ]

    def _begin_turn(self) -> None:
        left = [Returned(call_id=call.id, ok=False, value=CUT_OFF) for call in self.calls[len(self.results) :]]
        self.results += left
        self.events[-1:-1] = left
        self.calls_before_turn, self.latest_mail = len(self.calls), len(self.events) - 1
