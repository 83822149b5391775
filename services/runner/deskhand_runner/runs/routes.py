"""The API for runs, and the scheduler's way to start one."""

from sqlmodel import Session, select

from deskhand_contracts.common import Page, Paging
from deskhand_contracts.events import Ended, Returned, Step
from deskhand_contracts.runs import UNFINISHED, Run, RunFilter, RunRequest, Status, Wait
from deskhand_contracts.scheduler import Firing
from deskhand_runner.rows import get, newest_first
from deskhand_runner.runner import API, Runner
from deskhand_runner.runs import screenshots
from deskhand_runner.runs.record import Recorder
from deskhand_runner.runs.settling import settle
from deskhand_runner.runs.starting import start_now, start_on_schedule
from deskhand_runner.runs.view import view_run
from deskhand_runner.tables import DigitalHumanRow, EventRow, RunRow, ScreenshotRow
from deskhand_service.app import INTERNAL
from deskhand_service.errors import NotFound
from deskhand_service.routes import Attachment, Routes

route = Routes(API, "Runs")
internal = Routes(INTERNAL)


@route("POST", "/digital-humans/{id}/runs", 201, scope="run")
async def start_run(runner: Runner, id: str, body: RunRequest, query: Wait, idempotency_key: str | None) -> Run:
    """Runs it now. 409 while a run is going or waiting, or a required setting is missing."""
    run_id = await runner.database.write(start_now, runner.vault, runner.local_time(), id, body, idempotency_key)
    runner.dispatcher.wake()
    return await get_run(runner, run_id, query)


@route("GET", "/digital-humans/{id}/runs")
async def list_runs_of(runner: Runner, id: str, query: RunFilter) -> Page[Run]:
    return await runner.database.read(lambda session: _page(session, query, get(session, DigitalHumanRow, id).id))


@route("GET", "/runs")
async def list_runs(runner: Runner, query: RunFilter, tied_to: str | None) -> Page[Run]:
    return await runner.database.read(_page, query, tied_to)


@route("GET", "/runs/{run_id}")
async def get_run(runner: Runner, run_id: str, query: Wait) -> Run:
    await runner.watch.hold(run_id, query)
    return await runner.database.read(lambda session: view_run(session, get(session, RunRow, run_id)))


@route("POST", "/runs/{run_id}/stop", scope="run")
async def stop_run(runner: Runner, run_id: str) -> Run:
    """Stops it at once, with any script that it is running. A run that has ended stays as it is."""

    def stop(session: Session) -> None:
        recorder = Recorder.of(session, run_id, runner.clock.now())
        if recorder.run.status in UNFINISHED:
            recorder.record("owner", Ended(status=Status.STOPPED, reason="Stopped by the owner."))

    await runner.database.write(stop)
    runner.watch.changed(run_id)
    # The run's worker does this too, but the reply should not come before the script has stopped.
    await settle(runner, run_id)
    return await get_run(runner, run_id, Wait())


@route("GET", "/runs/{run_id}/steps")
async def list_steps(runner: Runner, run_id: str, query: Paging) -> Page[Step]:
    """The run's transcript: each decision, with its tokens, and each result, with its time."""

    def page(session: Session) -> Page[Step]:
        events = select(EventRow).where(EventRow.run_id == get(session, RunRow, run_id).id)
        rows, next = newest_first(session, events, EventRow.id, query)
        pictured = screenshots.calls_with_one(session, run_id)
        steps = [Step(id=str(row.id), at=row.at, actor=row.actor, event=row.event) for row in rows]
        for step in steps:
            step.has_screenshot = isinstance(step.event, Returned) and step.event.call_id in pictured
        return Page(items=steps, next=next)

    return await runner.database.read(page)


@route("GET", "/runs/{run_id}/screenshots/{call_id}")
async def get_screenshot(runner: Runner, run_id: str, call_id: str) -> Attachment:
    """What the page showed when this call failed. A run's last 10 are kept, for 30 days."""
    row = await runner.database.read(lambda session: session.get(ScreenshotRow, (run_id, call_id)))
    if row is None:
        raise NotFound("This call has no screenshot.")
    return Attachment(f"{run_id}-{call_id}.jpg", row.jpeg, "image/jpeg")


@internal("POST", "/firings")
async def receive_firing(runner: Runner, body: Firing) -> None:
    await runner.database.write(start_on_schedule, runner.vault, runner.local_time(), body)
    runner.dispatcher.wake()


def _page(session: Session, query: RunFilter, digital_human_id: str | None) -> Page[Run]:
    rows = select(RunRow)
    if digital_human_id:
        rows = rows.where(RunRow.digital_human_id == digital_human_id)
    if query.status:
        rows = rows.where(RunRow.status == query.status)
    found, next = newest_first(session, rows, RunRow.id, query)
    return Page(items=[view_run(session, row) for row in found], next=next)
