"""What every guard is: tools that wrap tools."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from deskhand_contracts.events import Call, Event
from deskhand_runner.platform.tools import Definition, Tools
from deskhand_runner.runs.context import RunContext


class Guard(ABC):
    def __init__(self, run: RunContext, inner: Tools) -> None:
        self.run = run
        self.inner = inner

    @property
    def definitions(self) -> Sequence[Definition]:
        return self.inner.definitions

    @abstractmethod
    async def call(self, call: Call) -> list[Event]: ...
