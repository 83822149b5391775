"""A run of one Digital Human, by itself."""

from itertools import takewhile

from deskhand_contracts.events import Actor, Call, Decided, Ended, Event, Reported, Told
from deskhand_contracts.memory import Memory
from deskhand_contracts.runs import Status
from deskhand_runner.agent.deciders import prompt
from deskhand_runner.agent.tools.reports import is_final_report, report_tool
from deskhand_runner.agent.tools.work import tools_for_work
from deskhand_runner.digital_humans import undecided
from deskhand_runner.platform.context import Context
from deskhand_runner.platform.models.truncation import cut
from deskhand_runner.platform.tools import Tool
from deskhand_runner.runs import screenshots
from deskhand_runner.runs.context import RunContext, RunKind
from deskhand_runner.runs.ending import apply_unless_held, report_to_the_owner
from deskhand_runner.runs.inputs import note_end
from deskhand_runner.runs.record import Recorder
from deskhand_sentences.catalogue import Say

REMINDERS = 2

_ALONE = """\
You are a Digital Human: an agent that works unattended for its owner. Nobody reads what you write \
as plain text. The owner sees only what you give to report_to_user.

- End every run with one report_to_user call: run_complete when the work is done, run_skipped when \
there was nothing to do, run_failed when it could not be done. Nothing runs after it, so update memory first.
- When you need a decision, or the owner must sign in again, call report_to_user with type escalation. \
The run waits, and the call returns the answer. Never ask for a password.
"""
_REMINDER = (
    "You have not reported yet, and the owner cannot see plain text. Go on with the task, or call "
    "report_to_user with type run_complete, run_skipped or run_failed. If your task says to stay silent, "
    "use run_skipped: it notifies nobody."
)


class SoloRun(RunKind):
    may_use_a_routine = True

    def __init__(self, context: Context, recorder: Recorder) -> None:
        self._context = context
        self._recorder = recorder
        # One of a conversation's tries a package out, while that conversation waits.
        self.can_ask = recorder.digital_human.conversation_id is None

    def on_event(self, actor: Actor, event: Event) -> None:
        it = self._recorder
        it.append(actor, event)
        if isinstance(event, Reported) and event.undecided is not None and it.digital_human.conversation_id is None:
            undecided.replace(it.session, it.now, it.digital_human, event.undecided)
        if isinstance(event, Ended):
            screenshots.drop_those_of_an_idle_run(it.session, it.run)
            apply_unless_held(it.session, it.digital_human, it.run)
            note_end(it.session, it.run, event)
            if it.digital_human.conversation_id is None:
                report_to_the_owner(it.session, it.digital_human, it.run, it.now)

    def instructions(self, run: RunContext) -> str:
        return prompt.instructions(run, _ALONE)

    def opening(self, run: RunContext, memory: Memory) -> str:
        usual = "Do your task now, and end with report_to_user."
        if (output := run.package.spec.output) and output.format:
            usual += f" The report's format: {cut(output.format, 1_000)}"
        if language := run.setup.language:
            usual += f" Write to the owner in this language: {language}."
        trigger = prompt.why_it_runs(run, self._context.settings.timezone)
        return prompt.opening(run, memory, trigger, {"Instructions": prompt.hand_over(run.transcript) or usual})

    def tools(self, run: RunContext) -> list[Tool]:
        return tools_for_work(self._context, run, [report_tool(run)])

    def after_a_reply(self, run: RunContext, reply: Decided) -> list[Event]:
        silent = list(takewhile(lambda turn: not turn.calls, reversed(run.transcript.all(Decided))))
        if sum(bool(turn.verbatim) for turn in silent) <= REMINDERS:
            return [Told(text=_REMINDER)]
        reason = Say.NEVER_REPORTED()
        words = next((f" Its last words, which nothing confirms:\n\n{turn.text}" for turn in silent if turn.text), "")
        return [Reported(kind="run_failed", text=reason + words), Ended(status=Status.FAILED, reason=reason)]

    def is_last_call(self, call: Call) -> bool:
        return is_final_report(call)
