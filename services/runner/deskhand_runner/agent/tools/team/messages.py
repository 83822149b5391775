"""Writing to teammates and to the owner, and the lead's last word."""

from typing import Literal

from pydantic import BaseModel, Field

from deskhand_contracts.boards import MessageText
from deskhand_contracts.events import Call, Concluded, Ended, Event, Sent
from deskhand_contracts.runs import Status
from deskhand_runner.agent.tools.reports import MAX_REPORT_CHARACTERS, Report, take_report, text_of
from deskhand_runner.agent.tools.team.member import MemberTools
from deskhand_runner.db.tables import MemberRow
from deskhand_runner.platform.tools import Tool, ToolError, returned
from deskhand_runner.teams import rules
from deskhand_runner.teams.mail import MAX_CHARACTERS
from deskhand_runner.teams.roster import who

NOT_REACHED = "The lead reported that the goal was not reached."


class Send(BaseModel, coerce_numbers_to_str=True):
    """Send mail to a teammate, which wakes it. Do not wait: any reply comes as mail, after you end your turn."""

    to: str
    message: MessageText


class Complete(BaseModel, str_strip_whitespace=True):
    """End the team's run, at once. The summary is the run's report, for the owner."""

    summary: str = Field(min_length=1, max_length=MAX_REPORT_CHARACTERS, description="Markdown")
    outcome: Literal["succeeded", "failed"] = Field("succeeded", description="failed if the goal is out of reach")


class MemberReport(Report):
    """Tell the owner something. No type ends the run. Only run_failed also tells the lead. escalation asks."""


class MessageTools(MemberTools):
    def tools(self) -> list[Tool]:
        tools = [Tool("report_to_user", MemberReport, self._report), Tool("team_send", Send, self._send)]
        return [*tools, Tool("team_complete", Complete, self._complete)] if self.team.is_lead else tools

    async def _send(self, call: Call, args: Send) -> list[Event]:
        roster, me = await self.caller()
        to = roster.find(args.to)
        await self.read(rules.check_may_write, roster, self.team_run_id, me, to)
        said = f"Sent to {to.name}." + ("" if to.is_online else " Its computer is offline, so the mail waits for it.")
        return [*returned(call, said), Sent(to=who(to), text=args.message)]

    async def _complete(self, call: Call, args: Complete) -> list[Event]:
        said = "The run ends now, unless the owner has just written to you. If so, see to that, and call this again."
        reason = NOT_REACHED if args.outcome == "failed" else None
        return [*returned(call, said), Concluded(status=Status(args.outcome), reason=reason, summary=args.summary)]

    async def _report(self, call: Call, report: Report) -> list[Event]:
        roster, me = await self.caller()
        is_for_the_lead = roster.team.escalation == "lead" and me is not roster.lead
        if report.type == "escalation" and is_for_the_lead and call.id not in self.run.transcript.answers:
            return self._ask_the_lead(call, report, roster.lead)
        events = await take_report(self.run, call, report)
        if self.team.is_collaboration and report.type != "escalation" and (text := text_of(call, report)):
            news = Sent(to=who(roster.lead), text=text[:MAX_CHARACTERS])
            return [events[0], *returned(call, "The owner and the lead have it."), news]
        if not any(isinstance(event, Ended) for event in events):
            return events
        # Packages are written for solo runs, and end with such a report.
        if report.type == "run_failed" and me is not roster.lead:
            news = Sent(to=who(roster.lead), text=f"My work has failed. {text_of(call, report)}"[:MAX_CHARACTERS])
            return [events[0], *returned(call, "The owner and the lead have it. End your turn with plain text."), news]
        how = "team_complete ends the run" if me is roster.lead else "use team_update_task or team_send for that"
        said = f"The owner has it. This ends nothing and tells no teammate: {how}. End your turn with plain text."
        return [events[0], *returned(call, said)]

    def _ask_the_lead(self, call: Call, report: Report, lead: MemberRow) -> list[Event]:
        choices = [*report.choices, *(choice for part in report.questions for choice in part.choices)]
        text = text_of(call, report) + (f"\n\nChoices: {' / '.join(choices)}" if choices else "")
        if not 0 < len(text) <= MAX_CHARACTERS:
            raise ToolError(f"Give a 'message' of at most {MAX_CHARACTERS:,} characters.")
        said = f"Your question went to the lead, {lead.name}. The answer will come as mail, so end your turn."
        return [*returned(call, said), Sent(to=who(lead), kind="question", text=text)]
