"""A turn of a conversation with a Digital Human."""

from deskhand_contracts.events import Actor, Call, Decided, Ended, Event, Received, Reported
from deskhand_contracts.memory import Memory
from deskhand_contracts.runs import Status
from deskhand_runner.agent.deciders import prompt
from deskhand_runner.agent.tools.reports import is_final_report, report_tool
from deskhand_runner.agent.tools.work import tools_for_work
from deskhand_runner.conversations import inbox
from deskhand_runner.conversations.history import ConversationContext, context_of_turn
from deskhand_runner.db.queries import unfinished_turns
from deskhand_runner.digital_humans import effective
from deskhand_runner.platform.context import Context
from deskhand_runner.platform.models.truncation import cut
from deskhand_runner.platform.tools import Tool
from deskhand_runner.runs.context import RunContext, RunKind
from deskhand_runner.runs.ending import apply_unless_held
from deskhand_runner.runs.record import Recorder, next_segment
from deskhand_runner.runs.trigger_text import cause_of
from deskhand_runner.teams.mail import quoted

_AS_ITSELF = """\
You are a Digital Human: an agent that works unattended for its owner. Now the owner is talking with you. A reply with \
no tool call ends your turn, and the owner reads it. Do what the owner's message asks, and not your whole task, which \
is given below so that you know your tools and rules.

- The owner may ask for something that you would only suggest by yourself. Try it: the runtime has the last word.
- Before you act on an item of your report, find it in the system again. If you cannot tell which is meant, ask.
"""
_LATER_REPORT = "\n\nYou have made a later report since. If the owner may mean that one, ask."


class ConversationTurn(RunKind):
    is_attended = True

    def __init__(self, context: Context, recorder: Recorder) -> None:
        self.context, self.recorder = context, recorder
        self.session, self.run = recorder.session, recorder.run
        self.conversation_id = recorder.run.conversation_id or ""

    def begin(self) -> bool:
        if unfinished_turns(self.session, self.conversation_id)[0] is not self.run:
            return False  # The turn before it queues it again.
        if self.run.needs_mail:
            self.run.needs_mail = False
            self.on_event("runtime", Received(mail=inbox.take(self.session, self.context.local_time(), self.run)))
        self.history = context_of_turn(self.session, self.run)
        self.earlier, self.streams = self.history.earlier, self.history.conversation.streams
        return True

    def on_event(self, actor: Actor, event: Event) -> None:
        self.recorder.append(actor, event)
        match event:
            case Decided():
                self.run.draft = "" if event.calls else event.text  # Until it is the report.
            case Reported():
                self.run.draft = ""
            case Ended():
                apply_unless_held(self.session, self.recorder.digital_human, self.run)
                for turn in unfinished_turns(self.session, self.conversation_id)[:1]:
                    if turn.needs_mail:
                        next_segment(self.session, turn)

    def instructions(self, run: RunContext) -> str:
        return prompt.instructions(run, _AS_ITSELF)

    def opening(self, run: RunContext, memory: Memory) -> str:
        # Each message has its time, and an opening that changed with it would spoil the cache.
        trigger = f"Times are in {self.context.settings.timezone}. {prompt.mode_of(run)}"
        about = {"The report that this conversation is about": _report_under_discussion(self.history)}
        return prompt.opening(run, memory, trigger + cause_of(run.trigger.without_content()), about)

    def tools(self, run: RunContext) -> list[Tool]:
        effective.check_settings(run.digital_human, self.context.vault)
        return tools_for_work(self.context, run, [report_tool(run)])

    def after_a_reply(self, run: RunContext, reply: Decided) -> list[Event]:
        if not reply.text:
            return [Ended(status=Status.FAILED, reason="The model's reply was empty.")]
        return [Reported(kind="output", text=reply.text), Ended(status=Status.SUCCEEDED)]

    def is_last_call(self, call: Call) -> bool:
        return is_final_report(call)


def _report_under_discussion(history: ConversationContext) -> str:
    later = _LATER_REPORT if history.has_later_report else ""
    if history.about is None:
        return f"There was none when this conversation began.{later}"
    run = history.about
    return f"Of {run.created_at:%Y-%m-%d %H:%M} UTC ({run.status}):\n{quoted(cut(run.report, 30_000))}{later}"
