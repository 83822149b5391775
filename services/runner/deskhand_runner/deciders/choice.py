"""Who decides: the routine until it hands over, and otherwise the model."""

import asyncio
from collections.abc import Sequence
from contextlib import AsyncExitStack
from importlib import import_module

from deskhand_contracts.events import Ended, Event, HandedOver
from deskhand_contracts.runs import Status
from deskhand_runner.deciders.routine import RoutineDecider
from deskhand_runner.models.choices import HOW_TO_SET, choose
from deskhand_runner.runs.job import Job
from deskhand_runner.runs.loop import Decider
from deskhand_runner.runs.transcript import Transcript
from deskhand_runner.tools.interface import Definition


class ChosenDecider:
    def __init__(self, job: Job, stack: AsyncExitStack) -> None:
        self._job = job
        self._stack = stack
        self._routine = RoutineDecider(job, job.setup.routine) if job.setup.routine else None
        self._model: Decider | None = None

    async def decide(self, transcript: Transcript, tools: Sequence[Definition]) -> list[Event]:
        handed_over = transcript.all(HandedOver)
        if self._routine and not handed_over:
            return await self._routine.decide(transcript, tools)
        self._model = self._model or await self._open_model()
        if self._model is None:
            why = f"The routine handed over ({handed_over[0].note[:300]})" if handed_over else "This run needs a model"
            return [Ended(status=Status.FAILED, reason=f"{why}, but no model is set. {HOW_TO_SET}")]
        return await self._model.decide(transcript, tools)

    async def _open_model(self) -> Decider | None:
        runner = self._job.runner
        choice = await runner.database.read(choose, runner.vault, runner.settings, self._job.digital_human.sealed_model)
        if choice is None:
            return None
        # The model libraries take seconds and much memory to load, and routines never need them.
        await asyncio.to_thread(import_module, "deskhand_runner.deciders.model")
        from deskhand_runner.deciders.model import ModelDecider
        from deskhand_runner.models.connection import Connection

        connection = await Connection.open(choice, runner.settings, runner.clock)
        self._stack.push_async_callback(connection.close)
        return ModelDecider(self._job, connection, choice.context_tokens or runner.settings.model_context_tokens)
