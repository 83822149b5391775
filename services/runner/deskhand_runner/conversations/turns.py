"""What the events of a conversation's turn mean for the conversation, and for the team that it coordinates."""

from dataclasses import dataclass

from deskhand_contracts.events import Actor, Decided, Ended, Event, Published, Received, Reported, Sent, Tasked
from deskhand_contracts.runs import Status, Usage
from deskhand_runner.conversations import inbox
from deskhand_runner.db.aftermath import aftermath
from deskhand_runner.runs.record import Outdated, Recorder
from deskhand_runner.teams.mail import Sender
from deskhand_runner.teams.queries import parts_of
from deskhand_runner.teams.record import TeamRecorder


@dataclass(frozen=True)
class ConversationRecorder(Recorder):
    collaboration: TeamRecorder | None
    """The one that is going."""

    def count(self, usage: Usage) -> None:
        super().count(usage)
        # Nobody asked for this turn, so the team's budget is what bounds a back and forth.
        if self.collaboration and self.run.trigger.type == "mail":
            self.collaboration.run.usage += usage

    def begin_turn(self) -> None:
        self.run.needs_mail = False
        self.record("runtime", Received(mail=inbox.take(self.session, self.now, self.run)))

    def record(self, actor: Actor, event: Event) -> None:
        super().record(actor, event)
        team = self.collaboration
        match event:
            case Decided():
                self.run.draft = "" if event.calls else event.text  # Until it is the report.
            case Reported():
                self.run.draft = ""
            case Sent() | Tasked() | Published():
                if team is None or team.is_over:
                    raise Outdated
                team.apply(Sender(team.roster.lead.id, team.roster.lead.name), event)
            case Ended():
                aftermath(self.session).has_queued = True  # The next turn is free to go.
                if team and not team.is_over:
                    self._leave(team, event)

    def _leave(self, team: TeamRecorder, ended: Ended) -> None:
        if ended.status == Status.SUCCEEDED and self.run.trigger.type == "mail":
            team.run.report = self.run.report
        if ended.status != Status.SUCCEEDED and not parts_of(self.session, team.run.id):
            team.end("runtime", ended.status, ended.reason)
        team.review()
