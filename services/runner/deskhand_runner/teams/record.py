"""The one way to change a team's run: post mail, end it, and work out its status from its members'."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Self

from sqlmodel import Session, select

from deskhand_contracts.boards import Check, MessageKind
from deskhand_contracts.events import Actor, Ended, Published, Sent, Tasked
from deskhand_contracts.runs import BUSY, UNFINISHED, Status
from deskhand_runner.db.queries import unfinished_turns
from deskhand_runner.db.rows import get
from deskhand_runner.db.tables import DigitalHumanRow, MemberRow, MessageRow, OutputRow, RunRow, TaskRow, TeamRunRow
from deskhand_runner.digital_humans.triggers.queries import triggers_of
from deskhand_runner.ledger import outcomes
from deskhand_runner.ledger import queries as ledger
from deskhand_runner.platform.notifications import messages
from deskhand_runner.platform.spending.queries import tally
from deskhand_runner.runs.ending import apply_staged, as_the_writes_allow
from deskhand_runner.runs.record import Outdated, Recorder, next_segment, set_status
from deskhand_runner.runs.starting import queue_run
from deskhand_runner.teams import checks, conversation_lead, mail, tasks
from deskhand_runner.teams.mail import NO_MEMBER, Sender
from deskhand_runner.teams.queries import is_idle, parts_of, roster_of, tasks_of, unfinished_team_run
from deskhand_runner.teams.remote import outboxes, participants
from deskhand_runner.teams.roster import Roster, who
from deskhand_runner.teams.run_view import deleted_parts_of, view_team_run
from deskhand_runner.teams.schedules import sync_schedules
from deskhand_sentences.catalogue import Say
from deskhand_sentences.coded import joined

NUDGE = (
    "Everyone is idle, and no mail is waiting. If the goal is reached or out of reach, call team_complete with your "
    "summary. Otherwise hand out the next work. You are told this once: when all are idle again, the run ends."
)
BEGIN = "The team begins. Do your duty towards its goal, and send the lead your result with team_send."


@dataclass(frozen=True)
class TeamRecorder:
    session: Session
    roster: Roster
    run: TeamRunRow
    now: datetime

    @classmethod
    def of(cls, session: Session, run_id: str, now: datetime) -> Self:
        run = get(session, TeamRunRow, run_id)
        roster = roster_of(session, run.team_id, lock=True)
        return cls(session, roster, get(session, TeamRunRow, run_id, lock=True), now)

    @classmethod
    def going(cls, session: Session, locked: Roster, now: datetime) -> Self | None:
        run = unfinished_team_run(session, locked.team.id)
        return cls(session, locked, run, now) if run else None

    @property
    def is_over(self) -> bool:
        return self.run.ending is not None

    def send(self, sender: Sender, to: MemberRow, kind: MessageKind, text: str) -> None:
        """A member's mail."""
        if (chain := self._count(sender, to)) is not None:
            self.post(to, kind, text, sender._replace(chain=chain))

    def apply(self, sender: Sender, event: Sent | Tasked | Published) -> None:
        match event:
            case Sent() if recipient := self.roster.get(event.to.id):
                self.send(sender, recipient, event.kind, event.text)
            case Tasked(task=task):
                row = self.session.get(TaskRow, task.id) or TaskRow(id=task.id, run_id=self.run.id)
                if event.before and event.before != row.task:
                    raise Outdated
                row.task, row.through = task, sorted({*row.through, *sender.through})
                self.session.add(row)
                outboxes.share(self.session, self.roster.members, self.run.id, task)
            case Published(output=output):
                self.session.add(OutputRow(id=output.id, run_id=self.run.id, output=output, through=[*sender.through]))
                outboxes.share(self.session, self.roster.members, self.run.id, output)

    def set_check(self, sender: Sender, check: Check, on: MemberRow) -> None:
        """One on a teammate counts as a message, or checks would be a way round the limits."""
        chain = sender.chain if on.id == check.setter.id else self._count(sender, on)
        if chain is not None:
            checks.add(self.session, self.run.id, check, chain, sender.through)

    def _count(self, sender: Sender, to: MemberRow) -> int | None:
        """The message's place in its chain. None if it meets a limit, which ends the run."""
        limits = self.run.limits
        chain = 0 if self.roster.lead.id in (sender.id, to.id) else sender.chain + 1
        if self.run.messages_sent >= limits.messages:
            self.end("runtime", Status.STOPPED, Say.MESSAGE_LIMIT(count=f"{limits.messages:,}"))
        elif chain > limits.chain:
            next_one = Say.NEXT_IN_THE_CHAIN(sender=sender.name, to=to.name)
            self.end("runtime", Status.STOPPED, joined(Say.CHAIN_LIMIT(count=limits.chain), next_one))
        else:
            self.run.messages_sent += 1
            return chain
        return None

    def post(self, to: MemberRow, kind: MessageKind, text: str, sender: Sender = NO_MEMBER) -> MessageRow:
        """Puts mail in a member's inbox, and wakes it if it is idle."""
        self.session.add(row := mail.written(self.run.id, self.now, kind, sender, who(to), text))
        if self.run.conversation_id and to is self.roster.lead:
            row.delivered_at = self.now
            conversation_lead.post(self.session, self.now, self.run.conversation_id, row.sender, text)
        elif to.digital_human_id is None:
            participants.participant_of(self.session, self.run.id, to)
            outboxes.forward(self.session, to, row)
        elif (part := self.part_of(to)) is None:
            trigger = self.run.trigger.without_content()
            digital_human = get(self.session, DigitalHumanRow, to.digital_human_id)
            kind_of_run = "guest" if self.roster.team.is_joined else "member"
            part = queue_run(self.session, self.now, digital_human, "runtime", trigger, kind_of_run).run
            part.team_run_id, part.member_id, part.member, part.needs_mail = self.run.id, to.id, to.name, True
        elif part.status == Status.WAITING and part.needs_mail:
            next_segment(self.session, part)
        return row

    def part_of(self, member: MemberRow) -> RunRow | None:
        own = select(RunRow).where(RunRow.team_run_id == self.run.id, RunRow.member_id == member.id)
        return self.session.exec(own).first()

    def end(self, actor: Actor, status: Status, reason: str | None = None) -> None:
        if not self.is_over:
            self.run.ending = Ended(status=status, reason=reason)
            for check in checks.active(self.session, self.run.id):
                checks.stop(self.session, check)
            for part in parts_of(self.session, self.run.id):
                self.end_part(actor, part, self.run.ending)
        self.review()

    def end_if_idle(self) -> None:
        """A collaboration waits for whatever the owner asks next, until something else needs its team."""
        if self.run.conversation_id and is_idle(self.session, self.run.id):
            left = sum(row.task.status in tasks.OPEN for row in tasks_of(self.session, self.run.id))
            ending = (Status.STOPPED, Say.ENDED_WITH_TASKS(count=left)) if left else (Status.SUCCEEDED, None)
            self.end("runtime", *ending)

    @classmethod
    def make_way(cls, session: Session, locked: Roster, now: datetime) -> None:
        """Ends the collaboration of a team that has been kept, unless anyone in it has something to do."""
        going = cls.going(session, locked, now) if locked.team.is_kept else None
        if going and not (
            checks.active(session, going.run.id) or unfinished_turns(session, going.run.conversation_id or "")
        ):
            going.end_if_idle()

    def end_part(self, actor: Actor, part: RunRow, ended: Ended) -> None:
        if part.status in UNFINISHED:
            digital_human = get(self.session, DigitalHumanRow, part.digital_human_id)
            Recorder(self.session, digital_human, part, self.now).record(actor, ended)

    def review(self) -> None:
        """Call after anything that may have woken a member, or left one waiting."""
        if self.run.status not in UNFINISHED:
            return
        parts = parts_of(self.session, self.run.id)
        asking = [part for part in parts if part.status == Status.WAITING and not part.needs_mail]
        leads_failure = next((part.reason for part in parts if part.member_id == self.roster.lead.id), None)
        if self.run.ending:
            # It shows as over only once every member's scripts have stopped, and their writes are in the ledger.
            if all(part.is_reconciled for part in parts):
                _finish(self, parts, self.run.ending)
            else:
                set_status(self.session, self.run, Status.RUNNING, "It is ending, and waits for its members' browsers.")
        elif any(part.status in BUSY for part in parts):
            set_status(self.session, self.run, Status.RUNNING)
        elif asking:
            set_status(self.session, self.run, Status.WAITING, asking[0].reason)
        elif self.roster.team.is_joined:  # Its host says when it is over.
            set_status(self.session, self.run, Status.RUNNING)
        elif self._awaits_other_computers():
            set_status(self.session, self.run, Status.RUNNING, Say.WAITS_FOR_OTHER_COMPUTERS())
        elif not leads_failure and checks.active(self.session, self.run.id):
            set_status(self.session, self.run, Status.RUNNING, Say.IDLE_UNTIL_A_CHECK())
        elif self.run.conversation_id:
            self._review_collaboration(self.run.conversation_id, has_begun=bool(parts))
        elif not self.run.was_nudged:
            self.run.was_nudged = True
            self.post(self.roster.lead, "notice", NUDGE)
            self.review()
        else:
            reason = Say.LEAD_FAILED(why=leads_failure) if leads_failure else Say.LEAD_NEVER_COMPLETED()
            self.end("runtime", Status.FAILED, reason)

    def _awaits_other_computers(self) -> bool:
        taking_part = participants.all_in(self.session, self.run.id) if self.roster.elsewhere else []
        return any(participants.is_awaited(self.session, participant) for participant in taking_part)

    def _review_collaboration(self, conversation_id: str, *, has_begun: bool) -> None:
        """No member is at work. It stays as it is, for whatever the owner asks next."""
        set_status(self.session, self.run, Status.RUNNING)
        if unfinished_turns(self.session, conversation_id):
            return
        if not has_begun and not self.run.was_nudged:
            self.run.was_nudged = True
            for member in self.roster.members[1:]:
                self.post(member, "start", BEGIN)


def _finish(recorder: TeamRecorder, parts: Sequence[RunRow], ended: Ended) -> None:
    """What the end of a run means, once all its members have settled."""
    session, now, team, run = recorder.session, recorder.now, recorder.roster.team, recorder.run
    by_member = [ledger.writes_of(session, part.id) for part in parts]
    by_member += [deleted.writes for deleted in deleted_parts_of(session, run.id)]
    taking_part = participants.all_in(session, run.id)
    # One member may have noted as done what another's rehearsal held, so all the writes count for each.
    run.has_held_work |= any(map(outcomes.holds_work, by_member)) or any(it.has_held_work for it in taking_part)
    for part in [] if run.has_held_work else parts:
        # It may have been deleted during the run.
        if not (member := session.get_one(DigitalHumanRow, part.digital_human_id)).archived_at:
            apply_staged(session, member, part)
    for own in by_member:
        ended = as_the_writes_allow(own, ended)
    failed = [it.member for it in taking_part if it.has_unresolved_writes]
    if ended.status == Status.SUCCEEDED and failed:
        reason = f"A write of {failed[0]}, on another computer, failed or could not be confirmed."
        ended = Ended(status=Status.FAILED, reason=reason)
    set_status(session, run, ended.status, ended.reason)
    run.ended_at = now
    tally(session, team.id, run)
    if not run.conversation_id and (parts or not team.is_joined):
        messages.run_ended(session, now, team, view_team_run(session, run))
    if triggers_of(session, team.id):  # It is free for the next delivery.
        sync_schedules(session, team)
