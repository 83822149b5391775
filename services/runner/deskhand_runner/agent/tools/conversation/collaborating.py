"""Forming a temporary collaboration, coordinating it with a lead's tools, and keeping it."""

from typing import Any

from pydantic import BaseModel, Field
from sqlmodel import Session

from deskhand_contracts.common import Label
from deskhand_contracts.events import Call, Event
from deskhand_contracts.runs import Status
from deskhand_contracts.teams import MAX_BUILT_AT_ONCE, Duty, NewMember, NewTeam, TeamName, Words
from deskhand_runner.agent.tools.conversation.operating import ConversationTools
from deskhand_runner.agent.tools.operating.arguments import Arguments
from deskhand_runner.agent.tools.team import board, messages, outputs
from deskhand_runner.agent.tools.team.member import TeamContext
from deskhand_runner.conversations import collaborations
from deskhand_runner.platform.tools import Tool, Toolbox, ToolError, returned
from deskhand_runner.teams.changes import keep
from deskhand_runner.teams.queries import latest_collaboration, roster_of
from deskhand_service.errors import Conflict

_AS_THE_LEAD: dict[str, type[BaseModel]] = {
    "team_send": messages.Send,
    "team_post_task": board.PostTask,
    "team_update_task": board.UpdateTask,
    "team_read_board": board.ReadBoard,
    "team_read_member": board.ReadMember,
    "team_read_artifact": outputs.ReadArtifact,
}
_NONE_IS_GOING = "No collaboration is going. collab_start forms one, and team_run runs a saved team."


class NewTeammate(Arguments, extra="ignore"):
    member_name: Label = Field(description="A job title")
    role: Words = Field(description="Its standing instructions")
    responsibility: Duty = Field("", description="Its part of the goal")


class Start(Arguments, extra="ignore"):
    """Form a temporary team of new members, with you as its lead. Each has a browser, the workspace and a memory.
    It replaces a finished one that was not kept."""

    name: TeamName
    goal: Words
    members: list[NewTeammate] = Field(min_length=1, max_length=MAX_BUILT_AT_ONCE, description="At most 5")


class Save(Arguments, extra="ignore"):
    """Keep this conversation's collaboration as a saved team, which gets a lead of its own."""

    name: TeamName | None = None


class Complete(messages.Complete):
    """End the collaboration, and stop its members. Your turn goes on."""


class CollaborationTools(ConversationTools):
    def tools(self) -> list[Tool]:
        return [
            Tool("collab_start", Start, self._start),
            Tool("collab_save", Save, self._save),
            *(Tool(name, arguments, self._as_the_lead) for name, arguments in _AS_THE_LEAD.items()),
            Tool("team_complete", Complete, self._complete),
        ]

    async def _start(self, call: Call, given: Start) -> list[Event]:
        if self.run.trigger.type == "mail":  # Or one team could beget the next, each with a fresh budget.
            raise ToolError("Refused: a new team can be formed only in answer to the owner. Ask them.")
        wanted = NewTeam(
            name=given.name,
            goal=given.goal,
            members=[NewMember(name=it.member_name, role=it.role, duty=it.responsibility) for it in given.members],
            workspace=self.run.digital_human.workspace_id,
        )
        key = f"{self.run.id}/{call.id}"
        try:
            id = await collaborations.start(self.packages, self.runs, self.conversation.id, wanted, key)
        except Conflict as conflict:
            raise ToolError(str(conflict)) from None
        note = "Hand out the first tasks, and end your turn. If you hand out none, all start on their responsibilities."
        return returned(call, {"teamId": id, "members": [it.member_name for it in given.members], "note": note})

    async def _save(self, call: Call, given: Save) -> list[Event]:
        if (found := await self.context.db.read(latest_collaboration, self.conversation.id)) is None:
            raise ToolError("This conversation has no collaboration to keep.")
        await self.context.db.write(keep, found.team_id, given.name)
        note = "It is under Teams now. This collaboration goes on, until the team is run by itself."
        return returned(call, {"teamId": found.team_id, "note": note})

    async def _as_the_lead(self, call: Call, _: Any) -> list[Event]:
        team = await self.context.db.read(self._team_context)
        tools = [
            *messages.MessageTools(self.context, self.run, team).tools(),
            *board.BoardTools(self.context, self.run, team).tools(),
        ]
        return await Toolbox(tools).call(call)

    async def _complete(self, call: Call, given: Complete) -> list[Event]:
        await self.context.db.write(self._end, given)
        return returned(call, "The collaboration has ended. Now reply to the owner, who has not seen the summary.")

    def _team_context(self, session: Session) -> TeamContext:
        found = latest_collaboration(session, self.conversation.id)
        if found is None or found.ending:
            raise ToolError(_NONE_IS_GOING)
        roster = roster_of(session, found.team_id)
        return TeamContext(found.id, roster, roster.lead, is_collaboration=True)

    def _end(self, session: Session, given: Complete) -> None:
        if team := collaborations.going(session, self.context.clock.now(), self.conversation.id):
            team.run.report = given.summary
            team.end("runtime", Status(given.outcome), messages.NOT_REACHED if given.outcome == "failed" else None)
