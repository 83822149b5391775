"""A run's events so far, and what follows from them. No I/O."""

from collections.abc import Iterable
from typing import TypeVar

from pydantic import JsonValue

from deskhand_contracts.events import Answered, Call, Decided, Event, Returned
from deskhand_contracts.runs import Answer
from deskhand_runner.tools.interface import canonical_name

Kind = TypeVar("Kind")


class Transcript:
    def __init__(self, events: Iterable[Event] = ()) -> None:
        self.events: list[Event] = []
        self.calls: list[Call] = []
        self.results: list[Returned] = []
        """Calls are made one by one, in order, so each result has the position of its call."""
        self.last_url: str | None = None
        self.extend(events)

    def extend(self, events: Iterable[Event]) -> None:
        for event in events:
            self.events.append(event)
            if isinstance(event, Decided):
                self.calls += event.calls
            elif isinstance(event, Returned):
                self.results.append(event)
                self.last_url = event.url or self.last_url

    @property
    def next_call(self) -> Call | None:
        return self.calls[len(self.results)] if len(self.calls) > len(self.results) else None

    def all(self, kind: type[Kind]) -> list[Kind]:
        return [event for event in self.events if isinstance(event, kind)]

    def answers_to(self, call: Call) -> list[Answer]:
        return [event.answer for event in self.all(Answered) if event.call_id == call.id]

    def number(self, wanted: Iterable[tuple[str, dict[str, JsonValue] | str]]) -> list[Call]:
        """Makes calls of a decider's choices: each a tool's name with its arguments, or with their fault."""
        return [
            Call(id=f"c{n}", tool=canonical_name(tool), args={}, fault=args)
            if isinstance(args, str)
            else Call(id=f"c{n}", tool=canonical_name(tool), args=args)
            for n, (tool, args) in enumerate(wanted, start=len(self.calls) + 1)
        ]
