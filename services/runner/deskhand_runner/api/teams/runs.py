"""The API for a team's runs: starting and pausing, the board, the mail and the outputs."""

from sqlmodel import Session, select

from deskhand_contracts.boards import Board, Message, NewMessage, Output
from deskhand_contracts.common import Page, Paging
from deskhand_contracts.runs import Run, RunFilter, RunRequest, Wait
from deskhand_runner.api.paging import page_of
from deskhand_runner.api.runs.routes import get_run
from deskhand_runner.db import idempotency
from deskhand_runner.db.rows import get
from deskhand_runner.db.tables import MessageRow, OutputRow, TeamRow, TeamRunRow, TokenRow
from deskhand_runner.platform.context import Context
from deskhand_runner.runs.service import Runs
from deskhand_runner.runs.starting import by_hand
from deskhand_runner.teams import mail
from deskhand_runner.teams.files import file_of
from deskhand_runner.teams.record import TeamRecorder
from deskhand_runner.teams.run_view import view_board, view_team_run
from deskhand_runner.teams.starting import start_now
from deskhand_runner.teams.stopping import pause
from deskhand_service.app import API
from deskhand_service.errors import Conflict, NotFound
from deskhand_service.routes import Attachment, Routes

MOST_UNREAD = 1_000

route = Routes(API, "Team runs")


@route("POST", "/teams/{id}/runs", 201, scope="run")
async def start_team_run(
    context: Context, runs: Runs, id: str, body: RunRequest, query: Wait, idempotency_key: str | None, caller: TokenRow
) -> Run:
    """Runs it now. `input` is a brief for the lead. 409 while a run is going or waiting."""
    trigger = by_hand(body, caller)
    run_id = await context.db.write(start_now, context.vault, context.local_time(), id, trigger, idempotency_key)
    return await get_run(context, runs, run_id, query)


@route("GET", "/teams/{id}/runs")
async def list_team_runs(context: Context, id: str, query: RunFilter) -> Page[Run]:
    await context.db.read(get, TeamRow, id, even_if_archived=True)
    rows = select(TeamRunRow).filter_by(team_id=id)
    rows = rows.filter_by(status=query.status) if query.status else rows
    return await page_of(context, rows, TeamRunRow.id, query, view_team_run)


@route("POST", "/teams/{id}/pause", scope="run")
async def pause_team(context: Context, runs: Runs, id: str) -> None:
    """Stops the run that is going, if there is one. The schedule stays as it is."""
    await pause(context, runs, id)


@route("GET", "/runs/{run_id}/board")
async def get_board(context: Context, run_id: str) -> Board:
    """What each member is doing and has cost, and the tasks and periodic checks."""
    return await context.db.read(view_board, run_id)


@route("GET", "/runs/{run_id}/messages")
async def list_messages(context: Context, run_id: str, query: Paging) -> Page[Message]:
    await context.db.read(get, TeamRunRow, run_id)
    rows = select(MessageRow).filter_by(run_id=run_id)
    return await page_of(context, rows, MessageRow.id, query, lambda _, row: mail.view(row))


@route("POST", "/runs/{run_id}/messages", 201, scope="answer")
async def write_to_member(context: Context, run_id: str, body: NewMessage, idempotency_key: str | None) -> Message:
    """Writes to the lead or a member, who reads it in its next turn. 409 once the run has ended."""

    def write(session: Session) -> Message:
        recorder = TeamRecorder.of(session, run_id, context.clock.now())

        def post() -> str:
            if recorder.is_over:
                raise Conflict("This run has ended, and can only be viewed. Start another, with a brief.")
            to = recorder.roster.find(body.to) if body.to else recorder.roster.lead
            if recorder.run.conversation_id and to is recorder.roster.lead:
                raise Conflict("A conversation leads this collaboration. Write there.")
            if recorder.roster.team.is_joined and to.digital_human_id is None:
                raise Conflict(f"'{to.name}' is on another computer. In a joined team, write to your own members.")
            if session.exec(mail.unread(run_id, to.id).offset(MOST_UNREAD - 1).limit(1)).first():
                raise Conflict(f"'{to.name}' has {MOST_UNREAD:,} unread messages. Wait until it has read some.")
            row = recorder.post(to, "owner", body.text)
            recorder.run.was_nudged = False
            recorder.review()
            return str(row.id)

        id = idempotency.once(session, f"message {run_id}", idempotency_key, body.model_dump_json(), recorder.now, post)
        return mail.view(session.get_one(MessageRow, int(id)))

    return await context.db.write(write)


@route("GET", "/runs/{run_id}/outputs")
async def list_outputs(context: Context, run_id: str, query: Paging) -> Page[Output]:
    """Findings, results of tasks, and members' reports."""
    await context.db.read(get, TeamRunRow, run_id)
    rows = select(OutputRow).filter_by(run_id=run_id)
    return await page_of(context, rows, OutputRow.id, query, lambda _, row: row.output)


@route("GET", "/runs/{run_id}/outputs/{output_id}/file")
async def get_output_file(context: Context, run_id: str, output_id: str) -> Attachment:
    """The file as it was when it was published. 409 if it is still on another computer, and that is offline."""
    row = await context.db.read(lambda session: session.get(OutputRow, output_id))
    if not (row and row.run_id == run_id and (file := row.output.file)):
        raise NotFound(f"This run has no file '{output_id}'.")
    return Attachment(file.path.rpartition("/")[2], await file_of(context, row), "application/octet-stream")
