"""`report_to_user`: how a run reports, asks and ends."""

import json
from functools import partial

from pydantic import AliasChoices, BaseModel, Field, JsonValue

from deskhand_contracts.events import Asked, Call, Ended, Event, Reported, ReportType
from deskhand_contracts.runs import QuestionPart, Status, UndecidedItem
from deskhand_runner.agent.tools.attachments import attach
from deskhand_runner.platform.tools import Tool, ToolError, returned
from deskhand_runner.runs.context import RunContext

MAX_REPORT_CHARACTERS = 200_000
MAX_UNDECIDED = 500

_ENDINGS = {"run_complete": Status.SUCCEEDED, "run_skipped": Status.SKIPPED, "run_failed": Status.FAILED}


class Report(BaseModel, coerce_numbers_to_str=True):
    """Tell the owner something. run_complete, run_skipped (nothing to do) and run_failed end the run.
    milestone and output do not. escalation asks a question, and returns the owner's answer."""

    type: ReportType
    message: str = Field("", validation_alias=AliasChoices("message", "summary", "body"))
    data: str | JsonValue = Field(None, description="Details, in Markdown")
    files: list[str] = Field([], description="To attach")
    choices: list[str] = Field([], max_length=50)
    questions: list[QuestionPart] = Field([], max_length=20)
    undecided: list[UndecidedItem] | None = Field(
        None,
        max_length=MAX_UNDECIDED,
        description="All items left for the owner. Their choices start a run with the input {decided: {id: choice}}",
    )


def report_tool(run: RunContext) -> Tool:
    return Tool("report_to_user", Report, partial(take_report, run))


async def take_report(run: RunContext, call: Call, report: Report) -> list[Event]:
    text = text_of(call, report)
    if len(text) > MAX_REPORT_CHARACTERS:
        raise ToolError(f"A report holds at most {MAX_REPORT_CHARACTERS:,} characters. Put the rest in a file.")
    if not text and report.type != "run_skipped":
        raise ToolError("Give a 'message'.")
    await attach(run, report.files)
    if report.type == "escalation":
        return _escalate(run, call, report, text)
    events: list[Event] = [
        Reported(kind=report.type, text=text, undecided=report.undecided),
        *returned(call, "Reported."),
    ]
    if status := _ENDINGS.get(report.type):
        reason = None if status == Status.SUCCEEDED else (report.message or text)[:1000] or None
        events.append(Ended(status=status, reason=reason))
    return events


def is_final_report(call: Call) -> bool:
    return call.tool == "report_to_user" and str(call.args.get("type")) in _ENDINGS


def text_of(call: Call, report: Report) -> str:
    """Prompts also say `summary` and `body`, and a model may give several. None is lost."""
    parts = [report.message, *(call.args.get(name) for name in ("summary", "body")), report.data]
    parts += [part.question for part in report.questions]
    texts = [
        part.strip() if isinstance(part, str) else f"```json\n{json.dumps(part, ensure_ascii=False, indent=2)}\n```"
        for part in parts
        if part
    ]
    return "\n\n".join(dict.fromkeys(texts)).strip()


def _escalate(run: RunContext, call: Call, report: Report, text: str) -> list[Event]:
    if not run.package.spec.escalation.enabled:
        raise ToolError("This Digital Human may not ask questions. Decide yourself, or report run_failed.")
    only = report.questions[0].choices if len(report.questions) == 1 else []
    answer = run.ask(Asked(key=call.id, text=text, choices=report.choices or only, parts=report.questions))
    return returned(call, answer.model_dump(exclude_defaults=True))
