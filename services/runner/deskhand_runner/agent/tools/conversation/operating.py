"""The operating tools, under the conversation's own token."""

from functools import partial

from deskhand_contracts.access import Scope
from deskhand_contracts.api import Deskhand
from deskhand_contracts.events import Call, Event
from deskhand_runner.agent.context import RunContext
from deskhand_runner.agent.tools.operating.arguments import Arguments, RunTeam
from deskhand_runner.agent.tools.operating.operations import OPERATIONS, WITH_SAVED_TEAMS, Operation, Operator
from deskhand_runner.conversations import collaborations
from deskhand_runner.conversations.history import ConversationContext
from deskhand_runner.db.rows import get
from deskhand_runner.db.tables import ConversationRow
from deskhand_runner.platform.access.own_api import limited_token
from deskhand_runner.platform.tools import Tool, ToolError, returned


class ConversationTools:
    def __init__(self, job: RunContext, talk: ConversationContext) -> None:
        self.job = job
        self.runner = job.runner
        self.conversation = talk.conversation

    def api_for(self, call: Call, scope: Scope) -> Deskhand:
        """A call that is made again after a crash has the same key, and starts nothing twice."""
        name = f"Conversation: {self.conversation.name}"
        token = limited_token(self.conversation.id, name, ["read", scope], self.runner.clock.now())
        return self.runner.own_api.client(token, idempotency_key=f"{self.job.run_id}/{call.id}")


class OperatingTools(ConversationTools):
    def tools(self) -> list[Tool]:
        offered = OPERATIONS if self.conversation.operate else WITH_SAVED_TEAMS
        return [Tool(it.name, it.arguments, partial(self._perform, it)) for it in offered]

    async def _perform(self, operation: Operation, call: Call, given: Arguments) -> list[Event]:
        runner, id = self.runner, self.conversation.id
        is_on = (await runner.database.read(get, ConversationRow, id)).operate
        if not (is_on or operation in WITH_SAVED_TEAMS):
            raise ToolError("Refused: the owner has turned Operate Deskhand off.")
        if isinstance(given, RunTeam):  # It may have been kept in this very turn.
            await runner.commit(collaborations.end_if_idle, runner.clock.now(), id, only_if_kept=True)
        async with self.api_for(call, operation.scope) as api:
            operator = Operator(api, self.job.digital_human.workspace_id, keeps_to_workspace=not is_on)
            return returned(call, await operation.perform(operator, given))
