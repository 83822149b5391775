"""Who decides: the routine until it hands over, and otherwise the model."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from deskhand_contracts.events import Ended, Event, HandedOver, Reported
from deskhand_contracts.runs import Status
from deskhand_runner.agent.deciders.routine import RoutineDecider
from deskhand_runner.agent.guards.budget import Budgets
from deskhand_runner.platform.context import Context
from deskhand_runner.platform.models.choices import HOW_TO_SET, choose
from deskhand_runner.platform.models.pool import Connections
from deskhand_runner.platform.tools import Definition
from deskhand_runner.runs.context import RunContext
from deskhand_runner.runs.transcript import Transcript
from deskhand_sentences.catalogue import Say

if TYPE_CHECKING:
    from deskhand_runner.agent.deciders.model import ModelDecider


class ChosenDecider:
    def __init__(self, run: RunContext, model: "RunsModel") -> None:
        self._run = run
        self._routine = RoutineDecider(run, run.setup.routine) if run.setup.routine else None
        self._model = model

    async def decide(self, transcript: Transcript, tools: Sequence[Definition]) -> list[Event]:
        handed_over = transcript.all(HandedOver)
        if self._routine and not handed_over:
            return await self._routine.decide(transcript, tools)
        if (model := await self._model.opened()) is None:
            if self._run.kind.is_attended:
                reply = Say.CONVERSATION_NEEDS_A_MODEL(how=HOW_TO_SET)
                return [Reported(kind="run_failed", text=reply), Ended(status=Status.FAILED, reason=reply)]
            reason = Say.RUN_NEEDS_A_MODEL(how=HOW_TO_SET)
            if handed_over:
                reason = Say.HANDOVER_NEEDS_A_MODEL(note=handed_over[0].note[:300], how=HOW_TO_SET)
            return [Ended(status=Status.FAILED, reason=reason)]
        return await model.decide(transcript, tools)


class RunsModel:
    """A run's model, which is opened when it is first needed."""

    def __init__(self, context: Context, connections: Connections, run: RunContext, budgets: Budgets) -> None:
        self._context, self._connections, self._budgets = context, connections, budgets
        self._run = run
        self._model: ModelDecider | None = None

    async def opened(self) -> "ModelDecider | None":
        """None if no model is set."""
        self._model = self._model or await self._open()
        return self._model

    async def _open(self) -> "ModelDecider | None":
        context = self._context
        choice = await context.db.read(choose, context.vault, context.settings, self._run.digital_human.sealed_model)
        if choice is None:
            return None
        connection = await self._connections.to(choice)
        from deskhand_runner.agent.deciders.model import ModelDecider  # It needs the libraries that are now loaded.

        context_tokens = choice.context_tokens or context.settings.model_context_tokens
        return ModelDecider(context.db, self._run, self._budgets, connection, context_tokens)
