"""The operating tools, under the conversation's own token."""

from functools import partial

from deskhand_contracts.access import Scope
from deskhand_contracts.api import Deskhand
from deskhand_contracts.events import Call, Event
from deskhand_runner.agent.tools.operating.arguments import Arguments, RunTeam
from deskhand_runner.agent.tools.operating.operations import OPERATIONS, WITH_SAVED_TEAMS, Operation, Operator
from deskhand_runner.conversations import collaborations
from deskhand_runner.db.rows import get
from deskhand_runner.db.tables import ConversationRow
from deskhand_runner.platform.access.own_api import OwnApi, limited_token
from deskhand_runner.platform.packages import Packages
from deskhand_runner.platform.tools import Tool, ToolError, returned
from deskhand_runner.runs.context import RunContext
from deskhand_runner.runs.service import Runs


class ConversationTools:
    def __init__(
        self, runs: Runs, packages: Packages, own_api: OwnApi, run: RunContext, conversation: ConversationRow
    ) -> None:
        self.context, self.runs, self.packages, self._own_api = runs.context, runs, packages, own_api
        self.run = run
        self.conversation = conversation

    def api_for(self, call: Call, scope: Scope) -> Deskhand:
        """A call that is made again after a crash has the same key, and starts nothing twice."""
        name = f"Conversation: {self.conversation.name}"
        token = limited_token(self.conversation.id, name, ["read", scope], self.context.clock.now())
        return self._own_api.client(token, idempotency_key=f"{self.run.id}/{call.id}")


class OperatingTools(ConversationTools):
    def tools(self) -> list[Tool]:
        offered = OPERATIONS if self.conversation.operate else WITH_SAVED_TEAMS
        return [Tool(it.name, it.arguments, partial(self._perform, it)) for it in offered]

    async def _perform(self, operation: Operation, call: Call, given: Arguments) -> list[Event]:
        context, id = self.context, self.conversation.id
        is_on = (await context.db.read(get, ConversationRow, id)).operate
        if not (is_on or operation in WITH_SAVED_TEAMS):
            raise ToolError("Refused: the owner has turned Operate Deskhand off.")
        if isinstance(given, RunTeam):  # It may have been kept in this very turn.
            await context.db.write(collaborations.end_if_idle, context.clock.now(), id, only_if_kept=True)
        async with self.api_for(call, operation.scope) as api:
            operator = Operator(api, self.run.digital_human.workspace_id, keeps_to_workspace=not is_on)
            return returned(call, await operation.perform(operator, given))
