"""The one way to change a team's run: post mail, end it, and work out its status from its members'."""

from dataclasses import dataclass
from datetime import datetime
from typing import Self

from sqlmodel import Session, select

from deskhand_contracts.boards import Check, MessageKind, Who
from deskhand_contracts.events import Actor, Ended, Published, Sent, Tasked
from deskhand_contracts.runs import BUSY, UNFINISHED, Status
from deskhand_runner.aftermath import move
from deskhand_runner.conversations import inbox
from deskhand_runner.ledger import store as ledger
from deskhand_runner.notifications import occasions
from deskhand_runner.rows import get
from deskhand_runner.runs.ending import apply_staged_memory, as_the_writes_allow
from deskhand_runner.runs.record import Outdated, Recorder, next_stretch
from deskhand_runner.runs.starting import queue_run
from deskhand_runner.spending.store import tally
from deskhand_runner.tables import DigitalHumanRow, MemberRow, MessageRow, OutputRow, RunRow, TaskRow, TeamRunRow
from deskhand_runner.teams import checks
from deskhand_runner.teams.roster import Roster
from deskhand_runner.teams.run_view import view_team_run
from deskhand_runner.teams.schedules import announce
from deskhand_runner.teams.store import deleted_parts_of, parts_of, roster_of, unfinished_team_run
from deskhand_runner.triggers.store import triggers_of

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
        team_id = session.exec(select(TeamRunRow.team_id).where(TeamRunRow.id == run_id)).first()
        roster = roster_of(session, team_id or get(session, TeamRunRow, run_id).team_id, lock=True)
        return cls(session, roster, get(session, TeamRunRow, run_id, lock=True), now)

    @classmethod
    def going(cls, session: Session, locked: Roster, now: datetime) -> Self | None:
        run = unfinished_team_run(session, locked.team.id)
        return cls(session, locked, run, now) if run else None

    @property
    def is_over(self) -> bool:
        return self.run.ending is not None

    def send(self, sender: Who, chain: int, to: MemberRow, kind: MessageKind, text: str) -> None:
        """A member's mail. `chain` is that of the mail which began the sender's turn."""
        if (own_chain := self._count(sender, chain, to)) is not None:
            self.post(to, kind, text, sender, chain=own_chain)

    def apply(self, sender: Who, chain: int, event: Sent | Tasked | Published) -> None:
        match event:
            case Sent() if recipient := self.roster.get(event.to.id):
                self.send(sender, chain, recipient, event.kind, event.text)
            case Tasked():
                if event.before and event.before != get(self.session, TaskRow, event.task.id).task:
                    raise Outdated
                self.session.merge(TaskRow(id=event.task.id, run_id=self.run.id, task=event.task))
            case Published():
                self.session.add(OutputRow(id=event.output.id, run_id=self.run.id, output=event.output))

    def set_check(self, check: Check, chain: int, on: MemberRow) -> None:
        """One on a teammate counts as a message, or checks would be a way round the limits."""
        own_chain = chain if on.id == check.setter.id else self._count(check.setter, chain, on)
        if own_chain is not None:
            checks.add(self.session, self.run.id, check, own_chain)

    def _count(self, sender: Who, chain: int, to: MemberRow) -> int | None:
        """The message's place in its chain. None if it meets a limit, which ends the run."""
        limits = self.run.limits
        chain = 0 if self.roster.lead.id in (sender.id, to.id) else chain + 1
        if self.run.messages_sent >= limits.messages:
            self.end("runtime", Status.STOPPED, f"The run reached its limit of {limits.messages:,} messages.")
        elif chain > limits.chain:
            reason = (
                f"The run reached its limit of {limits.chain} chained replies with neither the lead nor a person "
                f"stepping in. The next would have gone from {sender.name} to {to.name}."
            )
            self.end("runtime", Status.STOPPED, reason)
        else:
            self.run.messages_sent += 1
            return chain
        return None

    def post(
        self, to: MemberRow, kind: MessageKind, text: str, sender: Who | None = None, chain: int = 0
    ) -> MessageRow:
        """Puts mail in a member's inbox, and wakes it if it is idle."""
        row = MessageRow(
            run_id=self.run.id, at=self.now, kind=kind, recipient_id=to.id, recipient=to.name, text=text, chain=chain
        )
        row.sender_id, row.sender = (sender.id, sender.name) if sender else (None, None)
        self.session.add(row)
        if self.run.conversation_id and to is self.roster.lead:
            row.delivered_at = self.now
            inbox.from_the_team(self.session, self.now, self.run.conversation_id, row.sender, text)
        elif (part := self.part_of(to)) is None:
            trigger = self.run.trigger.without_content()
            digital_human = get(self.session, DigitalHumanRow, to.digital_human_id)
            part = queue_run(self.session, self.now, digital_human, "runtime", trigger).run
            part.team_run_id, part.member_id, part.member, part.needs_mail = self.run.id, to.id, to.name, True
        elif part.status == Status.WAITING and part.needs_mail:
            next_stretch(self.session, part)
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
            if all(part.is_settled for part in parts):
                self._finish(self.run.ending, list(parts))
            else:
                move(self.session, self.run, Status.RUNNING, "It is ending, and waits for its members' browsers.")
        elif any(part.status in BUSY for part in parts):
            move(self.session, self.run, Status.RUNNING)
        elif asking:
            move(self.session, self.run, Status.WAITING, asking[0].reason)
        elif not leads_failure and checks.active(self.session, self.run.id):
            move(self.session, self.run, Status.RUNNING, "All are idle until a periodic check is due.")
        elif self.run.conversation_id:
            self._review_collaboration(self.run.conversation_id, has_begun=bool(parts))
        elif not self.run.was_nudged:
            self.run.was_nudged = True
            self.post(self.roster.lead, "notice", NUDGE)
            self.review()
        else:
            reason = "All members were idle, and the lead did not call team_complete although it was reminded."
            self.end("runtime", Status.FAILED, f"The lead's turn failed. {leads_failure}" if leads_failure else reason)

    def _review_collaboration(self, conversation_id: str, *, has_begun: bool) -> None:
        """No member is at work. Unless the team is kept, it stays as it is, for whatever the owner asks next."""
        move(self.session, self.run, Status.RUNNING)
        if inbox.unfinished_turns(self.session, conversation_id):
            return
        if not has_begun and not self.run.was_nudged:
            self.run.was_nudged = True
            for member in self.roster.members[1:]:
                self.post(member, "start", BEGIN)
        elif self.roster.team.is_kept:
            self.end("runtime", Status.SUCCEEDED)

    def _finish(self, ended: Ended, parts: list[RunRow]) -> None:
        by_member = [ledger.writes_of(self.session, part.id) for part in parts]
        by_member += [deleted.writes for deleted in deleted_parts_of(self.session, self.run.id)]
        writes = [write for own in by_member for write in own]
        # One member may have noted as done what another's rehearsal held, so all the writes count for each.
        for part in parts:
            apply_staged_memory(self.session, get(self.session, DigitalHumanRow, part.digital_human_id), part, writes)
        for own in by_member:
            ended = as_the_writes_allow(own, ended)
        move(self.session, self.run, ended.status, ended.reason)
        self.run.ended_at = self.now
        tally(self.session, self.run.team_id, self.run)
        if not self.run.conversation_id:
            occasions.run_ended(self.session, self.now, self.roster.team, view_team_run(self.session, self.run))
        if triggers_of(self.session, self.run.team_id):  # It is free for the next delivery.
            announce(self.session, self.roster.team)
