"""A host takes in a guest's events. It believes none: each is checked by the rules that its own members are held to."""

from dataclasses import dataclass
from datetime import datetime

from sqlmodel import Session, col

from deskhand_contracts import peer_protocol as acts
from deskhand_contracts.boards import Check, Output, Task
from deskhand_contracts.events import Published, Sent, Tasked
from deskhand_runner.db.tables import CheckRow, MemberRow, MessageRow, OutputRow, PeerRow, RemoteParticipantRow, TaskRow
from deskhand_runner.teams import checks, mail, members, rules, tasks
from deskhand_runner.teams.record import TeamRecorder
from deskhand_runner.teams.remote import outboxes, participants
from deskhand_runner.teams.remote.guests import still_in
from deskhand_runner.teams.roster import Roster, who
from deskhand_service.errors import Invalid

# A member's events in one run, for each message that the run allows. It bounds what a guest can store here.
EVENTS_A_MESSAGE = 5
FEWEST_EVENTS = 100


def take(session: Session, now: datetime, peer: PeerRow, events: list[acts.GuestEvent]) -> None:
    roster, peer = still_in(session, peer, lock=True)
    for event in events:
        if event.number > peer.taken:
            peer.taken = event.number
            if (member := roster.get(event.member_id)) and member.peer_id == peer.id:
                _do(session, now, roster, member, event)


def _do(session: Session, now: datetime, roster: Roster, member: MemberRow, event: acts.GuestEvent) -> None:
    if isinstance(event.act, acts.Leaves):
        members.remove(session, roster, member, now)
        return
    recorder = TeamRecorder.going(session, roster, now)
    if recorder is None or recorder.run.id != event.run_id or recorder.is_over:
        return
    if (participant := participants.participant_of(session, recorder.run.id, member)).state == "left":
        return
    if not isinstance(event.act, acts.Stands) or event.act.has_failed:  # Beginning a turn stores nothing.
        participant.event_count += 1
    if participant.event_count > max(EVENTS_A_MESSAGE * recorder.run.limits.messages, FEWEST_EVENTS):
        members.leave_run(recorder, member, "has done too much for one run")
        return
    try:
        _Doer(recorder, member, participant).do(event.act)
    except Invalid as refusal:
        recorder.post(member, "notice", f"The team's host did not carry out a call of yours. {refusal}"[:20_000])
        task = session.get(TaskRow, event.act.task_id) if isinstance(event.act, acts.Updates) else None
        if task and task.run_id == recorder.run.id:  # The guest's board shows the update by now.
            outboxes.share(session, [member], task.run_id, task.task)
    recorder.review()


@dataclass(frozen=True)
class _Doer:
    """Each refusal comes before any change."""

    team: TeamRecorder
    me: MemberRow
    participant: RemoteParticipantRow

    def do(self, act: acts.Act) -> None:
        team, me, session, roster = self.team, self.me, self.team.session, self.team.roster
        match act:
            case acts.Stands():
                self._stand(act)
            case acts.Writes(to=None):
                session.add(mail.written(team.run.id, team.now, "reply", self._sender, None, act.text))
            case acts.Writes(to=str(id)):
                rules.check_may_write(session, roster, team.run.id, me, to := roster.find(id))
                team.send(self._sender, to, "message", act.text)
            case acts.Assigns():
                tasks.check_may_post(roster, me)
                assignee, parent = who(roster.find(act.assignee_id)), act.parent_id and self._task(act.parent_id).id
                task = Task(
                    id=self._new(TaskRow, act.id), title=act.title, poster=who(me), assignee=assignee, parent_id=parent
                )
                self._apply(*tasks.posting(task))
            case acts.Updates():
                before = self._task(act.task_id)
                task = tasks.updated(before, roster, me, act.status, act.note, act.result_ref)
                self._apply(*tasks.updating(before, task, roster, me))
            case acts.Publishes():
                self._new(OutputRow, act.id)
                self._apply(Published(output=Output(at=team.now, author=who(me), **dict(act))))
            case acts.SetsCheck():
                self._new(CheckRow, act.id)
                rules.check_may_set(session, roster, team.run.id, me, on := roster.find(act.on))
                team.set_check(self._sender, Check(setter=who(me), member=who(on), **dict(act)), on)
            case acts.StopsCheck():
                for row in checks.active(session, team.run.id):
                    if row.id == act.id and rules.may_stop(roster, me, row.check):
                        checks.stop(session, row)

    def _stand(self, stands: acts.Stands) -> None:
        team, participant = self.team, self.participant
        if stands.state == "left":
            members.leave_run(team, self.me, "was stopped by its owner")
            return
        participant.state, participant.member = stands.state, self.me.name
        participant.has_held_work = stands.has_held_work
        participant.has_unresolved_writes = stands.has_unresolved_writes
        unread = mail.unread(team.run.id, self.me.id).where(col(MessageRow.id) <= (stands.read_up_to or 0))
        if taken := team.session.exec(unread).all():
            participant.chain = mail.chain_after(taken, team.roster.lead.id)
        for row in taken:
            row.delivered_at = team.now
        if stands.has_failed:
            team.post(team.roster.lead, "notice", f"The turn of {self.me.name} failed. Its own computer says why.")

    def _apply(self, *events: Sent | Tasked | Published) -> None:
        for event in events:
            if not self.team.is_over:
                self.team.apply(self._sender, event)

    def _task(self, id: str) -> Task:
        if (row := self.team.session.get(TaskRow, id)) is None or row.run_id != self.team.run.id:
            raise Invalid(f"There is no task '{id}' in this run.")
        return row.task

    def _new(self, table: type[TaskRow | OutputRow | CheckRow], id: str) -> str:
        if self.team.session.get(table, id):
            raise Invalid(f"The id '{id}' is taken.")
        return id

    @property
    def _sender(self) -> mail.Sender:
        return mail.Sender(self.me.id, self.me.name, self.participant.chain, [self.me.id])
