"""Halo's routes for Digital Humans, which it calls apps, and for teams. Each is a translation of one of ours."""

from typing import Any

from sqlmodel import Session, col, select

from deskhand_contracts import halo
from deskhand_contracts.halo import Success
from deskhand_contracts.runs import (
    UNFINISHED,
    Answer,
    Question,
    QuestionFilter,
    Run,
    RunFilter,
    RunRequest,
    Status,
    Wait,
)
from deskhand_runner.api.proposals.preview import parsed
from deskhand_runner.api.runs import questions
from deskhand_runner.api.runs.routes import list_runs_of, start_run
from deskhand_runner.api.teams.runs import start_team_run
from deskhand_runner.db.tables import DigitalHumanRow, QuestionRow, TeamRow, TeamRunRow, TokenRow
from deskhand_runner.platform.context import Context
from deskhand_runner.platform.watch import LONGEST_HOLD_SECONDS
from deskhand_runner.runs.service import Runs
from deskhand_runner.teams.stopping import pause
from deskhand_service.errors import NotFound
from deskhand_service.routes import Routes

apps = Routes("/api/apps", "Halo's routes", halo.Failure)

_OUTCOMES: dict[Status, Any] = {
    Status.SUCCEEDED: "useful",
    Status.SKIPPED: "noop",
    Status.FAILED: "error",
    Status.STOPPED: "error",
}
_ENTRY_TYPES = {Status.SUCCEEDED: "run_complete", Status.SKIPPED: "run_skipped"}
teams = Routes("/api/teams", "Halo's routes", halo.Failure)

_TEAM_STATUSES: dict[str | None, Any] = {None: "idle", Status.WAITING: "waiting_user"}


@apps("GET", "")
async def list_apps(context: Context, query: halo.AppFilter, tied_to: str | None) -> Success[list[halo.App]]:
    """The Digital Humans."""

    def listed(session: Session) -> list[halo.App]:
        open_questions = session.exec(select(QuestionRow).filter_by(status="open", team_id=None))
        asking = {question.digital_human_id: question.asked.kind for question in open_questions}
        rows = session.exec(select(DigitalHumanRow).filter_by(is_listed=True).order_by(col(DigitalHumanRow.id).desc()))
        wanted = (row for row in rows if tied_to in (None, row.id) and query.space_id in (None, row.workspace_id))
        return [_app(row, asking.get(row.id)) for row in wanted]

    return Success(data=await context.db.read(listed))


@apps("POST", "/{id}/trigger", scope="run")
async def trigger_app(
    context: Context, runs: Runs, id: str, idempotency_key: str | None, caller: TokenRow
) -> Success[halo.TriggerResult]:
    """Runs it, and waits until the run ends or asks a question, for an hour at most.

    A run that has not ended by then has the outcome `skipped`.
    """
    run = await start_run(context, runs, id, RunRequest(), Wait(wait=LONGEST_HOLD_SECONDS), idempotency_key, caller)
    outcome = _OUTCOMES.get(run.status, "skipped")
    result = halo.TriggerResult(
        app_id=id,
        run_id=run.id,
        outcome=outcome,
        duration_ms=round(run.usage.seconds * 1000),
        final_text=run.report or run.reason or "",
        error_message=run.reason if outcome == "error" else None,
    )
    return Success(data=result)


@apps("GET", "/{id}/activity")
async def list_activity(context: Context, id: str, query: halo.ActivityFilter) -> Success[list[halo.Entry]]:
    """Its questions, as entries of the type `escalation`, and the reports of its runs."""
    ended = (await list_runs_of(context, id, RunFilter(limit=query.limit))).items
    asked = (await questions.list_questions(context, QuestionFilter(limit=query.limit), tied_to=id)).items
    entries = [_report(run) for run in ended if run.status not in UNFINISHED]
    # A script takes an escalation with no response for one that waits, and these no longer do.
    entries += [_escalation(question) for question in asked if question.status in ("open", "answered")]
    entries.sort(key=lambda entry: entry.id.partition("_")[2], reverse=True)
    return Success(data=[entry for entry in entries if query.type in (None, entry.type)][: query.limit])


@apps("POST", "/{id}/escalation/{entry}/respond", scope="answer")
async def respond_to_escalation(
    context: Context, runs: Runs, id: str, entry: str, body: halo.UserResponse
) -> Success[halo.Entry]:
    """Answers a question. The first answer is final."""
    asked = await questions.get_question(context, entry)
    if asked.digital_human_id != id or asked.team_id:
        raise NotFound(f"There is no question '{entry}'.")
    answer = parsed(Answer, body.model_dump())
    return Success(data=_escalation(await questions.answer_question(context, runs, entry, answer, Wait(), None)))


@teams("GET", "")
async def list_halo_teams(context: Context, query: halo.AppFilter, tied_to: str | None) -> Success[list[halo.Team]]:
    """The teams."""

    def listed(session: Session) -> list[halo.Team]:
        unfinished = select(TeamRunRow.team_id, TeamRunRow.status).where(col(TeamRunRow.status).in_(UNFINISHED))
        going = dict(session.exec(unfinished).all())
        return [
            halo.Team(id=row.id, name=row.name, status=_TEAM_STATUSES.get(going.get(row.id), "running"))
            for row in session.exec(select(TeamRow).filter_by(is_kept=True).order_by(col(TeamRow.id).desc()))
            if tied_to in (None, row.id) and query.space_id in (None, row.workspace_id)
        ]

    return Success(data=await context.db.read(listed))


@teams("POST", "/{id}/run", scope="run")
async def run_halo_team(
    context: Context, runs: Runs, id: str, body: halo.TeamBrief, idempotency_key: str | None, caller: TokenRow
) -> Success[halo.TeamRun]:
    """Starts a run, and does not wait for it."""
    run = await start_team_run(context, runs, id, RunRequest(input=body.input), Wait(), idempotency_key, caller)
    return Success(data=halo.TeamRun(run_id=run.id))


@teams("POST", "/{id}/pause", scope="run")
async def pause_halo_team(context: Context, runs: Runs, id: str) -> Success[halo.TeamRun]:
    """Stops the run that is going, if there is one."""
    return Success(data=halo.TeamRun(run_id=await pause(context, runs, id)))


def _app(row: DigitalHumanRow, asks: str | None) -> halo.App:
    status: Any = ("error" if row.paused_reason else "paused") if row.paused else "active"
    if asks:
        status = "needs_login" if asks == "login" else "waiting_user"
    spec = halo.AppSpec(name=row.name, version=row.spec.version, description=row.spec.description)
    return halo.App(id=row.id, space_id=row.workspace_id, spec=spec, status=status)


def _report(run: Run) -> halo.Entry:
    return halo.Entry(
        id=run.id,
        app_id=run.digital_human_id or "",
        run_id=run.id,
        type=_ENTRY_TYPES.get(run.status, "run_error"),
        ts=round((run.ended_at or run.created_at).timestamp() * 1000),
        content=halo.Content(summary=run.report or run.reason or ""),
    )


def _escalation(question: Question) -> halo.Entry:
    parts = [halo.Part(**dict(part)) for part in question.parts]
    return halo.Entry(
        id=question.id,
        app_id=question.digital_human_id,
        run_id=question.run_id,
        type="escalation",
        ts=round(question.asked_at.timestamp() * 1000),
        content=halo.Content(summary=question.text, choices=question.choices, questions=parts),
        user_response=halo.UserResponse(**question.answer.model_dump()) if question.answer else None,
    )
