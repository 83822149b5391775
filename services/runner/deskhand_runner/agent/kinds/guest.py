"""A member's turn in a team that another computer keeps. What it does to the team goes to the host, as events."""

from typing import Any

from sqlmodel import col, select

from deskhand_contracts import events
from deskhand_contracts import peer_protocol as acts
from deskhand_runner.agent.kinds.member import MemberTurn
from deskhand_runner.db.tables import CheckRow, MessageRow
from deskhand_runner.ledger import outcomes
from deskhand_runner.ledger import queries as ledger
from deskhand_runner.platform.tools import Tool
from deskhand_runner.runs.context import RunContext
from deskhand_runner.teams import mail
from deskhand_runner.teams.remote.outboxes import tell_the_host
from deskhand_service.errors import Conflict


class GuestTurn(MemberTurn):
    def tools(self, run: RunContext) -> list[Tool]:
        if run.digital_human.paused and run.trigger.type == "host":
            raise Conflict("It is paused.")
        return super().tools(run)

    def _read(self, taken: list[MessageRow]) -> None:
        if not self.run.through:  # Even its instructions hold the host's words: the goal, and the duties.
            self.on_event("runtime", events.Limited(through=[self._me.id]))
        super()._read(taken)
        last = max((row.id_at_the_host for row in taken if row.id_at_the_host), default=None)
        self._tell_state("working", read_up_to=last)

    def _apply(self, event: events.Event) -> None:
        match event:
            case events.Sent(kind="task"):
                pass  # The host writes that itself.
            case events.Sent():
                self._write(event)
            case events.Decided(calls=[]) if event.text and self.run.owes_reply and self._was_last_asked_by_the_host():
                self._tell(acts.Writes(to=None, text=event.text[: mail.MAX_CHARACTERS]))
            case events.Scheduled(check=check):
                self.session.add(CheckRow(id=check.id, run_id=self.team.run.id, check=check))
                self._tell(acts.SetsCheck(on=check.member.id, **dict(check)))
            case events.Unscheduled():
                self.session.get_one(CheckRow, event.check_id).is_active = False
                self._tell(acts.StopsCheck(id=event.check_id))
            case _:
                super()._apply(event)
                self._pass_on(event)

    def _pass_on(self, event: events.Event) -> None:
        match event:
            case events.Tasked(task=task, before=None):
                self._tell(acts.Assigns(assignee_id=task.assignee.id, **dict(task)))
            case events.Tasked(task=task):
                self._tell(acts.Updates(task_id=task.id, **dict(task)))
            case events.Published():
                self._tell(acts.Publishes(**dict(event.output)))
            case events.Asked():
                self._tell_state("waiting")
            case events.Answered():
                self._tell_state("working")
            case events.TurnEnded():
                self._tell_state("idle", has_failed=event.failure is not None)

    def _write(self, sent: events.Sent) -> None:
        """Mail between two members of this computer goes by the host too, which counts it and keeps its order."""
        self._tell(acts.Writes(to=sent.to.id, text=sent.text))
        if (to := self.team.roster.get(sent.to.id)) and to.digital_human_id is None:
            copy = mail.written(self.team.run.id, self.now, sent.kind, self._sender, sent.to, sent.text)
            copy.delivered_at = self.now
            self.session.add(copy)

    def _was_last_asked_by_the_host(self) -> bool:
        """What it says to its own owner stays on this computer."""
        read = select(MessageRow.kind, MessageRow.delivered_at).where(
            MessageRow.run_id == self.team.run.id,
            MessageRow.recipient_id == self.run.member_id,
            col(MessageRow.kind).in_(("owner", "host")),
            col(MessageRow.delivered_at).is_not(None),
        )
        latest = read.order_by(col(MessageRow.delivered_at).desc(), col(MessageRow.kind).desc())
        return self.session.exec(latest.limit(1)).one()[0] == "host"

    def _tell_state(self, state: Any, **more: Any) -> None:
        writes = ledger.writes_of(self.session, self.run.id)
        held, unresolved = outcomes.holds_work(writes), bool(outcomes.unresolved(writes))
        self._tell(acts.Stands(state=state, has_held_work=held, has_unresolved_writes=unresolved, **more))

    def _tell(self, act: acts.Act) -> None:
        tell_the_host(self.session, self.team.run.team_id, self.team.run.id, self._me.id, act)
