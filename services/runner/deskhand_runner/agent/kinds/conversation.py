"""A turn of a conversation with a Digital Human."""

from deskhand_contracts.events import Actor, Call, Decided, Ended, Event, Received, Reported
from deskhand_contracts.memory import Memory
from deskhand_contracts.runs import Status
from deskhand_runner.agent.deciders import conversation_prompt, prompt
from deskhand_runner.agent.tools.reports import ReportTools, is_final_report
from deskhand_runner.agent.tools.work import tools_for_work
from deskhand_runner.conversations import inbox
from deskhand_runner.conversations.history import context_of_turn
from deskhand_runner.db.queries import unfinished_turns
from deskhand_runner.digital_humans import effective
from deskhand_runner.platform.context import Context
from deskhand_runner.platform.tools import Tool
from deskhand_runner.runs.context import RunContext, RunKind
from deskhand_runner.runs.ending import apply_unless_held
from deskhand_runner.runs.record import Recorder, next_segment
from deskhand_runner.runs.trigger_text import cause_of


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
        return prompt.instructions(run, conversation_prompt.AS_ITSELF)

    def opening(self, run: RunContext, memory: Memory) -> str:
        # Each message has its time, and an opening that changed with it would spoil the cache.
        trigger = f"Times are in {self.context.settings.timezone}. {prompt.mode_of(run)}"
        about = {
            "The report that this conversation is about": conversation_prompt.report_under_discussion(self.history)
        }
        return prompt.opening(run, memory, trigger + cause_of(run.trigger.without_content()), about)

    def tools(self, run: RunContext) -> list[Tool]:
        effective.check_settings(run.digital_human, self.context.vault)
        return tools_for_work(self.context, run, ReportTools(run).tools())

    def after_a_reply(self, run: RunContext, reply: Decided) -> list[Event]:
        if not reply.text:
            return [Ended(status=Status.FAILED, reason="The model's reply was empty.")]
        return [Reported(kind="output", text=reply.text), Ended(status=Status.SUCCEEDED)]

    def is_last_call(self, call: Call) -> bool:
        return is_final_report(call)
