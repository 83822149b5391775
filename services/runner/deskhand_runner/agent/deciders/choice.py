"""Who decides: the routine until it hands over, and otherwise the model."""

from collections.abc import Sequence

from deskhand_contracts.events import Ended, Event, HandedOver, Reported
from deskhand_contracts.runs import Status
from deskhand_runner.agent.context import RunContext
from deskhand_runner.agent.deciders.routine import RoutineDecider
from deskhand_runner.agent.loop import Decider
from deskhand_runner.platform.models.choices import HOW_TO_SET, choose
from deskhand_runner.platform.tools import Definition
from deskhand_runner.runs.transcript import Transcript


class ChosenDecider:
    def __init__(self, job: RunContext) -> None:
        self._job = job
        self._routine = RoutineDecider(job, job.setup.routine) if job.setup.routine else None
        self._model: Decider | None = None

    async def decide(self, transcript: Transcript, tools: Sequence[Definition]) -> list[Event]:
        handed_over = transcript.all(HandedOver)
        if self._routine and not handed_over:
            return await self._routine.decide(transcript, tools)
        self._model = self._model or await self._open_model()
        if self._model is None:
            why = f"The routine handed over ({handed_over[0].note[:300]})" if handed_over else "This run needs a model"
            if self._job.talk:
                reply = f"A conversation needs a model, but no model is set. {HOW_TO_SET}"
                return [Reported(kind="run_failed", text=reply), Ended(status=Status.FAILED, reason=reply)]
            return [Ended(status=Status.FAILED, reason=f"{why}, but no model is set. {HOW_TO_SET}")]
        return await self._model.decide(transcript, tools)

    async def _open_model(self) -> Decider | None:
        runner = self._job.runner
        choice = await runner.database.read(choose, runner.vault, runner.settings, self._job.digital_human.sealed_model)
        if choice is None:
            return None
        connection = await runner.connections.to(choice)
        from deskhand_runner.agent.deciders.model import ModelDecider  # It needs the libraries that are now loaded.

        return ModelDecider(self._job, connection, choice.context_tokens or runner.settings.model_context_tokens)
