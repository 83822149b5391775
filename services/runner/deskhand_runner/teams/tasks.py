"""Who may do what with a task, and whom that wakes. No I/O."""

from deskhand_contracts.boards import Task, TaskStatus
from deskhand_contracts.events import Sent, Tasked
from deskhand_runner.db.tables import MemberRow
from deskhand_runner.teams.roster import Roster, who
from deskhand_service.errors import Invalid

OPEN = ("pending", "in_progress")

_FOR_THE_POSTER = ("done", "rejected", "blocked")
_FOR_THE_ASSIGNEE = ("pending", "rejected")


def posting(task: Task) -> list[Tasked | Sent]:
    return [Tasked(task=task), Sent(to=task.assignee, kind="task", text=news_of(task, is_new=True))]


def updated(before: Task, roster: Roster, by: MemberRow, status: TaskStatus, note: str | None, ref: str | None) -> Task:
    task = with_status(before, status, roster, by)
    task.note, task.result_ref = note or (task.note if task == before else ""), ref or task.result_ref
    return task


def updating(before: Task, task: Task, roster: Roster, by: MemberRow) -> list[Tasked | Sent]:
    woken = woken_by(task, roster, by) if task != before else []
    return [Tasked(task=task, before=before), *(Sent(to=who(it), kind="task", text=news_of(task)) for it in woken)]


def check_may_post(roster: Roster, member: MemberRow) -> None:
    if roster.is_managed and member is not roster.lead:
        raise Invalid(f"Refused: this team is managed, so only the lead, {roster.lead.name}, assigns tasks.")


def with_status(task: Task, status: TaskStatus, roster: Roster, by: MemberRow) -> Task:
    is_reviewed = roster.is_managed and by is not roster.lead
    if by is not roster.lead and by.id != task.assignee.id and (is_reviewed or by.id != task.poster.id):
        raise Invalid(f"Refused: this task is {task.assignee.name}'s.")
    if is_reviewed and (status == "rejected" or (task.status == "done" and not task.awaits_review)):
        raise Invalid("Refused: this team is managed, so only the lead accepts, rejects or reopens a result.")
    return task.model_copy(update={"status": status, "awaits_review": is_reviewed and status == "done"})


def woken_by(task: Task, roster: Roster, by: MemberRow) -> list[MemberRow]:
    poster = roster.lead if roster.is_managed else roster.get(task.poster.id) or roster.lead
    wakes = {poster.id} if task.status in _FOR_THE_POSTER else set()
    if task.status in _FOR_THE_ASSIGNEE:
        wakes.add(task.assignee.id)
    return [member for member in roster.members if member.id in wakes and member is not by]


def news_of(task: Task, *, is_new: bool = False) -> str:
    lines = [
        f"New task: {task.title}" if is_new else f"Task {task.status}: {task.title[:300]}",
        f"taskId: {task.id}",
        task.note and f"note: {task.note}",
        task.result_ref and f"resultRef: {task.result_ref}",
        task.awaits_review and "It waits for the lead, who accepts it with the status done, or rejects it.",
    ]
    return "\n".join(line for line in lines if isinstance(line, str) and line)
