"""One connection to a model, and a transcript that grows as a run's does."""

import asyncio
from datetime import UTC, datetime

from deskhand_contracts.events import Returned, Told
from deskhand_contracts.models import ModelChoice
from deskhand_runner.agent.deciders import history
from deskhand_runner.api.server.diagnosis import diagnose_model
from deskhand_runner.platform.models.connection import Connection
from deskhand_runner.platform.tools import Definition
from deskhand_runner.runs.transcript import Transcript
from deskhand_service.settings import Settings

LOOK = Definition("look", "Look at a page.", {"type": "object", "properties": {"page": {"type": "string"}}})


class SkippingClock:
    """It notes each wait, and takes no time over it."""

    def __init__(self):
        self.waits = []

    def now(self):
        return datetime(2027, 1, 4, tzinfo=UTC)

    async def sleep_until(self, moment):
        self.waits.append((moment - self.now()).total_seconds())


class ModelClient:
    def __init__(self, **choice):
        self.clock, self.tools, self.instructions = SkippingClock(), [LOOK], "Do the task."
        self.transcript = Transcript([Told(text="Begin.")])
        self.paid_for = []
        self._loop = asyncio.Runner()
        self.connection = self._loop.run(Connection.open(ModelChoice(**choice), Settings(), self.clock))

    def ask(self, result="Seen.", reply_tokens=None):
        """Returns the model's decision, whose calls then have `result`."""
        messages, _ = history.messages(self.transcript, self.instructions, 1_000_000)
        response = self._loop.run(
            self.connection.ask(messages, self.tools, reply_tokens, on_reply=self.paid_for.append)
        )
        decided = history.decided(self.transcript, response)
        answers = [Returned(call_id=call.id, value=result) for call in decided.calls] or [Told(text="Go on.")]
        self.transcript.extend([decided, *answers])
        return decided

    def close(self):
        self._loop.run(self.connection.aclose())
        self._loop.close()


def diagnose(**choice):
    return asyncio.run(diagnose_model(ModelChoice(**choice), Settings(), SkippingClock()))
