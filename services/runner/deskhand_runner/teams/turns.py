"""What the events of a member's turn mean for its team. Each takes effect in the transaction that records it."""

from dataclasses import dataclass

from deskhand_contracts.boards import Output, Who
from deskhand_contracts.events import (
    Actor,
    Answered,
    Asked,
    Concluded,
    Decided,
    Ended,
    Event,
    Limited,
    Published,
    Received,
    Reported,
    Scheduled,
    Sent,
    Tasked,
    TurnEnded,
    Unscheduled,
)
from deskhand_contracts.runs import UNFINISHED, Status, Usage
from deskhand_runner.db.aftermath import set_status
from deskhand_runner.db.rows import get
from deskhand_runner.db.tables import CheckRow, MessageRow
from deskhand_runner.runs.record import Recorder, next_segment
from deskhand_runner.teams import checks, mail
from deskhand_runner.teams.record import TeamRecorder
from deskhand_service.ids import new_id


@dataclass(frozen=True)
class TurnRecorder(Recorder):
    team: TeamRecorder

    @property
    def team_id(self) -> str:
        return self.team.run.team_id

    def count(self, usage: Usage) -> None:
        super().count(usage)
        self.team.run.usage += usage

    def settle(self) -> None:
        super().settle()
        if self.team.is_over:
            self.team.review()

    def begin_turn(self) -> bool:
        """Hands over the mail. False if there is none after all: a check was stopped before its tick was read."""
        if not (taken := mail.take(self.session, self.team.run.id, self.run.member_id, self.now)):
            self.record("runtime", TurnEnded())
            return False
        self._read(taken)
        return True

    def _read(self, taken: list[MessageRow]) -> None:
        run = self.run
        run.owes_reply = any(row.kind in ("owner", "host") for row in taken)
        run.chain = mail.chain_after(taken, self.team.roster.lead.id)
        run.needs_mail, run.seconds_before_turn, run.member = False, run.usage.seconds, self._me.name
        if through := {id for row in taken for id in row.through} - {*run.through}:
            self.record("runtime", Limited(through=sorted(through)))
        self.record("runtime", Received(mail=[mail.as_read(row, self.now) for row in taken]))

    def record(self, actor: Actor, event: Event) -> None:
        # What would end a solo run ends only the turn.
        event = TurnEnded(failure=event.reason or "It failed.") if isinstance(event, Ended) else event
        if isinstance(event, Concluded) and event.summary and self._has_mail_from_the_owner():
            self.team.run.report, event = event.summary, TurnEnded()
        super().record(actor, event)
        if self.run.status in UNFINISHED:
            self._apply(event)

    def _apply(self, event: Event) -> None:
        session, team = self.session, self.team
        match event:
            case Sent() | Tasked() | Published():
                team.apply(self._sender, event)
            case Limited():
                self.run.through = sorted({*self.run.through, *event.through, self._me.id})
            case Decided(calls=[]) if event.text and self.run.owes_reply:
                session.add(mail.written(team.run.id, self.now, "reply", self._sender, None, event.text))
            case Decided(calls=[]) if event.text and self._owes_the_conversation():
                team.send(self._sender, team.roster.lead, "message", event.text[: mail.MAX_CHARACTERS])
            case Reported() if event.text:
                report = Output(id=new_id("out"), at=self.now, author=self._me, kind="report", text=event.text)
                team.apply(self._sender, Published(output=report))
            case Scheduled() if member := team.roster.get(event.check.member.id):
                team.set_check(self._sender, event.check, member)
            case Unscheduled():
                checks.stop(session, get(session, CheckRow, event.check_id))
            case Concluded():
                team.run.report = event.summary or team.run.report
                team.end("runtime", event.status, event.reason)
            case TurnEnded():
                self._rest(event.failure)
            case Answered():
                self.run.chain = 0
                team.review()
            case Asked():
                team.review()

    def _rest(self, failure: str | None) -> None:
        run, team = self.run, self.team
        run.needs_mail = True
        set_status(self.session, run, Status.WAITING, failure)
        if self.session.exec(mail.unread(team.run.id, run.member_id).limit(1)).first():
            next_segment(self.session, run)
        if failure and run.member_id != team.roster.lead.id and not team.roster.team.is_joined:
            notice = f"The turn of {self._me.name} failed. {failure}"
            team.post(team.roster.lead, "notice", notice, mail.Sender(through=run.through))
        team.review()

    def _has_mail_from_the_owner(self) -> bool:
        unread = mail.unread(self.team.run.id, self.run.member_id).where(MessageRow.kind == "owner")
        return self.session.exec(unread.limit(1)).first() is not None

    def _owes_the_conversation(self) -> bool:
        """Its last words are then its report, or the owner would wait for one in vain."""
        run, lead = self.team.run, self.team.roster.lead
        return bool(run.conversation_id) and mail.owes_the_lead(self.session, run.id, self.run.member_id, lead.id)

    @property
    def _me(self) -> Who:
        member = self.team.roster.get(self.run.member_id)
        return Who(id=self.run.member_id or "", name=member.name if member else self.run.member or "")

    @property
    def _sender(self) -> mail.Sender:
        return mail.Sender(self._me.id, self._me.name, self.run.chain, self.run.through)
