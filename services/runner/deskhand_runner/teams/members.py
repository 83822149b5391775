"""Adds, changes and removes members. Each function is given a roster that is locked."""

from datetime import datetime
from typing import Any

from sqlmodel import Session

from deskhand_contracts.events import Ended, Tasked
from deskhand_contracts.peer_protocol import Leaves
from deskhand_contracts.runs import Status
from deskhand_contracts.teams import MAX_MEMBERS, MemberChange, NewMember
from deskhand_runner.db.tables import DigitalHumanRow, MemberRow, PeerRow, RemoteParticipantRow
from deskhand_runner.teams import checks, tasks
from deskhand_runner.teams.mail import NO_MEMBER, Sender
from deskhand_runner.teams.queries import tasks_of, unfinished_team_run
from deskhand_runner.teams.record import TeamRecorder
from deskhand_runner.teams.remote import outboxes
from deskhand_runner.teams.roster import Roster
from deskhand_sentences.catalogue import Say
from deskhand_service.errors import Conflict, Invalid, NotFound
from deskhand_service.ids import new_id


def member_of(roster: Roster, id: str) -> MemberRow:
    if (member := roster.get(id)) is None:
        raise NotFound(f"'{roster.team.name}' has no member '{id}'.")
    return member


def check_is_free(row: DigitalHumanRow, team_id: str | None) -> None:
    if row.team_id not in (None, team_id):
        raise Invalid(f"'{row.name}' was built for another team, and works only there.")
    if row.conversation_id:
        raise Invalid(f"'{row.name}' belongs to a conversation, and cannot join a team.")


def add_digital_human(session: Session, roster: Roster, row: DigitalHumanRow, wanted: NewMember) -> MemberRow:
    check_is_free(row, roster.team.id)
    # Twice in one team, it would have twice its cap.
    if any(member.digital_human_id == row.id for member in roster.members):
        raise Invalid(f"'{row.name}' can be in a team only once.")
    settings = wanted.model_dump(include={"duty", "accepts_checks", "others_may"})
    return add(session, roster, wanted.name or row.name, digital_human_id=row.id, **settings)


def add(session: Session, roster: Roster, name: str, **settings: Any) -> MemberRow:
    if len(roster.members) > MAX_MEMBERS:
        raise Invalid(f"A team has at most {MAX_MEMBERS} members besides its lead.")
    roster.check_name(name)
    session.add(member := MemberRow(id=new_id("mem"), team_id=roster.team.id, name=name, **settings))
    roster.members.append(member)
    return member


def draw_line(roster: Roster, member: MemberRow, reports_to: str | None) -> None:
    manager = roster.find(reports_to) if reports_to else None
    if manager:
        roster.check_line(member, manager)
    member.reports_to = manager.id if manager and manager is not roster.lead else None


def change(session: Session, roster: Roster, member: MemberRow, wanted: MemberChange, now: datetime) -> None:
    if wanted.model_fields_set - {"others_may"}:
        roster.check_is_hosted()
    if member.digital_human_id is None and (wanted.others_may or wanted.is_lead):
        why = "only its own owner says what it may do" if wanted.others_may else "the lead must be on this one"
        raise Conflict(f"'{member.name}' is on another computer, and {why}.")
    member.others_may = wanted.others_may or member.others_may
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
        TeamRecorder.make_way(session, roster, now)
        if unfinished_team_run(session, roster.team.id):
            raise Conflict(Say.LEAD_CANNOT_CHANGE())
        roster.team.lead_id, member.reports_to = member.id, None
    elif "reports_to" in wanted.model_fields_set:
        draw_line(roster, member, wanted.reports_to)


def check_may_leave(roster: Roster, member: MemberRow) -> None:
    if member.digital_human_id is None:
        roster.check_is_hosted()
    if member.id == roster.lead.id:
        raise Conflict(
            f"'{member.name}' leads '{roster.team.name}' and cannot be removed. Make another the lead first."
        )


def remove(session: Session, roster: Roster, member: MemberRow, now: datetime) -> None:
    """A peer goes with the last of its members."""
    check_may_leave(roster, member)
    for other in roster.members:
        if other.reports_to == member.id:
            other.reports_to = member.reports_to
    roster.members.remove(member)
    session.delete(member)
    if roster.team.is_joined:
        outboxes.tell_the_host(session, roster.team.id, None, member.id, Leaves())
    if (recorder := TeamRecorder.going(session, roster, now)) and not recorder.is_over:
        leave_run(recorder, member, "has left the team")
    if member.peer_id and all(other.peer_id != member.peer_id for other in roster.members):
        session.flush()
        session.delete(session.get_one(PeerRow, member.peer_id))


def leave_run(recorder: TeamRecorder, member: MemberRow, what_happened: str) -> None:
    session, run = recorder.session, recorder.run
    if part := recorder.part_of(member):
        recorder.end_part("owner", part, Ended(status=Status.STOPPED, reason="It was removed from the team."))
    if participant := session.get(RemoteParticipantRow, (run.id, member.id)):
        participant.state = "left"
    if not recorder.roster.team.is_joined:
        for row in checks.active(session, run.id):
            if member.id in (row.check.member.id, row.check.setter.id):
                checks.stop(session, row)
        if part or participant:
            _tell_the_lead(recorder, member, what_happened)
    recorder.review()


def _tell_the_lead(recorder: TeamRecorder, member: MemberRow, what_happened: str) -> None:
    news, through = [f"{member.name} {what_happened}, so it reads no more mail."], set()
    for row in tasks_of(recorder.session, recorder.run.id):
        if row.task.assignee.id == member.id and row.task.status in tasks.OPEN:
            blocked = row.task.model_copy(update={"status": "blocked", "note": f"Its assignee {what_happened}."})
            recorder.apply(NO_MEMBER, Tasked(task=blocked))
            news.append(tasks.news_of(blocked))
            through.update(row.through)
    recorder.post(recorder.roster.lead, "notice", "\n\n".join(news), Sender(through=sorted(through)))
