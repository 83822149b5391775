"""The board's tools: tasks, and a look at the team."""

from pydantic import BaseModel, Field, JsonValue
from sqlmodel import Session

from deskhand_contracts.boards import Check, MessageText, Output, Task, TaskStatus
from deskhand_contracts.events import Call, Event, Published
from deskhand_runner.agent.tools.operating.arguments import Arguments
from deskhand_runner.agent.tools.team.outputs import OutputTools
from deskhand_runner.db.rows import get
from deskhand_runner.db.tables import CheckRow, OutputRow, RunRow, TaskRow, TeamRunRow
from deskhand_runner.platform.tools import Tool, ToolError, returned
from deskhand_runner.teams import checks, tasks
from deskhand_runner.teams.queries import outputs_of, tasks_of
from deskhand_runner.teams.roster import who
from deskhand_runner.teams.run_view import participants_of
from deskhand_service.ids import new_id

SHOWN = 40


class PostTask(Arguments, extra="ignore"):
    """Assign a task, which wakes its assignee. You are woken when it is done or blocked."""

    title: MessageText = Field(description="All that the assignee needs to know")
    assignee: str
    parent_id: str | None = None


class UpdateTask(Arguments, extra="ignore"):
    """Change a task's status. done and blocked wake its poster. rejected and pending wake its assignee."""

    task_id: str
    status: TaskStatus
    result_ref: str | None = Field(None, max_length=2_000, description="A file of yours, which this publishes")
    note: str | None = Field(None, max_length=10_000)


class ReadBoard(BaseModel):
    """Read the members, and the latest tasks, findings and periodic checks."""

    mine: bool = Field(False, description="Only tasks assigned to you")
    status: TaskStatus | None = None


class ReadMember(BaseModel):
    """See what a member is doing, without waking it."""

    member: str


class BoardTools(OutputTools):
    def tools(self) -> list[Tool]:
        tools = [
            Tool("team_post_task", PostTask, self._post),
            Tool("team_update_task", UpdateTask, self._update),
            Tool("team_read_board", ReadBoard, self._read_board),
            *super().tools(),
        ]
        return [*tools, Tool("team_read_member", ReadMember, self._read_member)] if self.team.is_lead else tools

    async def _post(self, call: Call, args: PostTask) -> list[Event]:
        roster, me = await self.caller()
        tasks.check_may_post(roster, me)
        assignee = who(roster.find(args.assignee))
        parent = await self.read(self._task, args.parent_id) if args.parent_id else None
        task = Task(id=new_id("task"), title=args.title, poster=who(me), assignee=assignee)
        task.parent_id = parent.id if parent else None
        return [*returned(call, {"taskId": task.id, "assignee": assignee.name}), *tasks.posting(task)]

    async def _update(self, call: Call, args: UpdateTask) -> list[Event]:
        (roster, me), row = await self.caller(), await self.read(self._task, args.task_id)
        task = tasks.updated(row.task, roster, me, args.status, args.note, args.result_ref)
        events = self.having_read(row.through)  # The mail that this sends repeats the task.
        said = f"The task is {task.status}{', and waits for the lead' if task.awaits_review else ''}."
        if args.result_ref and self.is_own_file(args.result_ref):
            result = await self.output(who(me), "result", task.title[:300], args.result_ref)
            events.append(Published(output=result))
        elif args.result_ref:
            said += " Its resultRef is no file of yours, so it is kept as text."
        return [*returned(call, said), *events, *tasks.updating(row.task, task, roster, me)]

    async def _read_board(self, call: Call, args: ReadBoard) -> list[Event]:
        roster, me = await self.caller()

        def board(session: Session) -> list[Event]:
            wanted = [row for row in tasks_of(session, self.team_run_id) if args.status in (None, row.task.status)]
            if args.mine:
                wanted = [row for row in wanted if row.task.assignee.id == me.id]
            outputs, active = outputs_of(session, self.team_run_id)[-SHOWN:], checks.active(session, self.team_run_id)
            facts: JsonValue = {
                "members": [*str(roster).splitlines()],
                "taskCount": len(wanted),
                "tasks": [_brief(row.task) for row in wanted[-SHOWN:]],
                "findings": [_brief_output(row.output) for row in outputs],
                "checks": [_brief_check(row.check) for row in active],
            }
            shown: list[TaskRow | OutputRow | CheckRow] = [*wanted[-SHOWN:], *outputs, *active]
            return [*returned(call, facts), *self.having_read(*(row.through for row in shown))]

        return await self.read(board)

    async def _read_member(self, call: Call, args: ReadMember) -> list[Event]:
        roster, _ = await self.caller()
        member = roster.find(args.member)

        def look(session: Session) -> list[Event]:
            taking_part = participants_of(session, get(session, TeamRunRow, self.team_run_id))
            participant = next((participant for participant in taking_part if participant.member.id == member.id), None)
            own = [row for row in tasks_of(session, self.team_run_id) if row.task.assignee.id == member.id][-SHOWN:]
            doing = participant.model_dump(include={"state", "doing", "unread"}) if participant else {}
            doing |= {} if member.digital_human_id else {"online": member.is_online}
            facts = {"name": member.name, "duty": member.duty, **doing, "tasks": [_brief(row.task) for row in own]}
            its = get(session, RunRow, participant.run_id).through if participant and participant.run_id else []
            return [*returned(call, facts), *self.having_read(its, *(row.through for row in own))]

        return await self.read(look)

    def _task(self, session: Session, id: str) -> TaskRow:
        row = session.get(TaskRow, id.strip()) if id.strip().isprintable() else None
        if row is None or row.run_id != self.team_run_id:
            raise ToolError(f"There is no task '{id[:100]}' in this run. team_read_board lists them.")
        return row


def _brief(task: Task) -> JsonValue:
    facts: dict[str, JsonValue] = {
        "taskId": task.id,
        "title": task.title[:200],
        "assignee": task.assignee.name,
        "status": task.status,
        "awaitsReview": task.awaits_review,
        "parentId": task.parent_id,
        "resultRef": task.result_ref,
        "note": task.note[:200],
    }
    return {name: value for name, value in facts.items() if value}


def _brief_output(it: Output) -> JsonValue:
    return {"id": it.id, "by": it.author.name, "content": it.text[:300], "ref": it.file.path if it.file else None}


def _brief_check(it: Check) -> JsonValue:
    when = str(it.once_at or it.schedule)
    return {"checkId": it.id, "on": it.member.name, "when": when, "instruction": it.instruction[:200]}
