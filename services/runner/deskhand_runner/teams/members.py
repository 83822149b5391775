"""Adds, changes and removes members. Each function is given a roster that is locked."""

from datetime import datetime

from sqlmodel import Session

from deskhand_contracts.events import Ended
from deskhand_contracts.runs import Status
from deskhand_contracts.teams import MAX_MEMBERS, MemberChange, NewMember
from deskhand_runner.tables import DigitalHumanRow, MemberRow, TaskRow
from deskhand_runner.teams import checks, tasks
from deskhand_runner.teams.record import TeamRecorder
from deskhand_runner.teams.roster import Roster
from deskhand_runner.teams.store import tasks_of, unfinished_team_run
from deskhand_service.errors import Conflict, Invalid, NotFound
from deskhand_service.ids import new_id


def member_of(roster: Roster, id: str) -> MemberRow:
    if (member := roster.get(id)) is None:
        raise NotFound(f"'{roster.team.name}' has no member '{id}'.")
    return member


def seat(session: Session, roster: Roster, row: DigitalHumanRow, wanted: NewMember) -> MemberRow:
    if row.team_id not in (None, roster.team.id):
        raise Invalid(f"'{row.name}' was built for another team, and works only there.")
    if row.conversation_id:
        raise Invalid(f"'{row.name}' belongs to a conversation, and cannot join a team.")
    # Twice in one team, it would have twice its cap.
    if any(member.digital_human_id == row.id for member in roster.members):
        raise Invalid(f"'{row.name}' can be in a team only once.")
    if len(roster.members) > MAX_MEMBERS:
        raise Invalid(f"A team has at most {MAX_MEMBERS} members besides its lead.")
    roster.check_name(name := wanted.name or row.name)
    member = MemberRow(
        id=new_id("mem"),
        team_id=roster.team.id,
        digital_human_id=row.id,
        name=name,
        duty=wanted.duty,
        accepts_checks=wanted.accepts_checks,
    )
    session.add(member)
    roster.members.append(member)
    return member


def draw_line(roster: Roster, member: MemberRow, reports_to: str | None) -> None:
    manager = roster.find(reports_to) if reports_to else None
    if manager:
        roster.check_line(member, manager)
    member.reports_to = manager.id if manager and manager is not roster.lead else None


def change(session: Session, roster: Roster, member: MemberRow, wanted: MemberChange, now: datetime) -> None:
    if wanted.name:
        roster.check_name(wanted.name, member)
        member.name = wanted.name
    if "duty" in wanted.model_fields_set:
        member.duty = wanted.duty or ""
    if wanted.accepts_checks is not None:
        member.accepts_checks = wanted.accepts_checks
        if not member.accepts_checks and (recorder := TeamRecorder.going(session, roster, now)):
            for row in checks.active(session, recorder.run.id):
                if row.check.member.id == member.id != row.check.setter.id:
                    checks.stop(session, row)
            recorder.review()
    if wanted.is_lead and member is not roster.lead:
        if unfinished_team_run(session, roster.team.id):
            raise Conflict("The lead cannot change during a run. Pause the team first.")
        roster.team.lead_id, member.reports_to = member.id, None
    elif "reports_to" in wanted.model_fields_set:
        draw_line(roster, member, wanted.reports_to)


def check_may_leave(roster: Roster, member: MemberRow) -> None:
    if member.id == roster.lead.id:
        raise Conflict(
            f"'{member.name}' leads '{roster.team.name}' and cannot be removed. Make another the lead first."
        )


def remove(session: Session, roster: Roster, member: MemberRow, now: datetime) -> None:
    check_may_leave(roster, member)
    for other in roster.members:
        if other.reports_to == member.id:
            other.reports_to = member.reports_to
    roster.members.remove(member)
    session.delete(member)
    if (recorder := TeamRecorder.going(session, roster, now)) and not recorder.is_over:
        _leave_run(recorder, member)


def _leave_run(recorder: TeamRecorder, member: MemberRow) -> None:
    session, run = recorder.session, recorder.run
    for row in checks.active(session, run.id):
        if member.id in (row.check.member.id, row.check.setter.id):
            checks.stop(session, row)
    if part := recorder.part_of(member):
        recorder.end_part("owner", part, Ended(status=Status.STOPPED, reason="It was removed from the team."))
        news = [f"The owner has removed {member.name} from the team, so it reads no more mail."]
        for task in tasks_of(session, run.id):
            if task.assignee.id == member.id and task.status in tasks.OPEN:
                blocked = task.model_copy(update={"status": "blocked", "note": "Its assignee has left the team."})
                session.merge(TaskRow(id=task.id, run_id=run.id, task=blocked))
                news.append(tasks.news_of(blocked))
        recorder.post(recorder.roster.lead, "notice", "\n\n".join(news))
    recorder.review()
