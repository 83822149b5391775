"""The API for the live view: signing in through the server's browser, and watching a run."""

from deskhand_contracts.browser import BrowserClient, FinishOrder, SignInOrder
from deskhand_contracts.live import Finish, LiveView, NewLiveView, Ticket
from deskhand_contracts.logins import Login
from deskhand_runner.api.digital_humans.logins import after_signing_in
from deskhand_runner.api.lessons.proposing import Lessons
from deskhand_runner.db.rows import get
from deskhand_runner.db.tables import RunRow
from deskhand_runner.digital_humans import effective
from deskhand_runner.platform.context import Context
from deskhand_runner.runs import demonstrations
from deskhand_runner.runs.service import Runs
from deskhand_sentences.catalogue import Say
from deskhand_service.app import API
from deskhand_service.errors import Conflict, Invalid
from deskhand_service.routes import Routes

route = Routes(API, "Live view")


@route("POST", "/digital-humans/{id}/live-views", 201)
async def open_live_view(context: Context, browser: BrowserClient, id: str, body: NewLiveView) -> LiveView:
    """Opens a page with its login, for you to sign in. No guard holds what you send there."""
    row = await context.digital_human(id)
    reach = effective.reach(row, context.vault)
    if not (url := body.url or reach.home):
        raise Invalid(f"'{row.name}' names no address to sign in at. Give one.")
    rules = reach.destinations().model_copy(update={"only": None})
    may_record, secrets = body.demonstration or bool(row.conversation_id), effective.secrets(row, context.vault)
    order = SignInOrder(url=url, destinations=rules, may_record=may_record, secrets=dict(secrets.stand_ins))
    view = await browser.open_view(row.login_profile, order)
    if body.demonstration:
        await browser.record_view(row.login_profile, view.id)
    return view


@route("POST", "/digital-humans/{id}/live-views/{view_id}/tickets", 201)
async def add_ticket(context: Context, browser: BrowserClient, id: str, view_id: str) -> Ticket:
    """A way in to the view, good once and for a minute."""
    return _located(context, await browser.view_ticket((await context.digital_human(id)).login_profile, view_id))


@route("POST", "/digital-humans/{id}/live-views/{view_id}/finish")
async def finish_live_view(
    context: Context, runs: Runs, lessons: Lessons, id: str, view_id: str, body: Finish
) -> Login:
    """Saves the login, closes the view, and answers the questions that asked for a login.

    A demonstration is kept as a run, and a lesson is proposed from it. If none can be, that run's `reason` says why.
    """
    row = await context.digital_human(id)
    finished = await runs.browser.finish_view(
        row.login_profile, view_id, FinishOrder(remember=body.remember, anyway=body.anyway)
    )
    is_work = not row.conversation_id and any(not entry.background for entry in finished.writes)
    run_id = (
        await context.db.write(demonstrations.keep, context.clock.now(), id, view_id, finished) if is_work else None
    )
    login = await after_signing_in(context, runs, row, finished.needs, body.question_id)
    try:
        if run_id:
            await lessons.propose(id, run_id)
    except Invalid as why:
        await context.db.write(demonstrations.note_no_lesson, run_id or "", str(why))
    return login


@route("DELETE", "/digital-humans/{id}/live-views/{view_id}")
async def cancel_live_view(context: Context, browser: BrowserClient, id: str, view_id: str) -> None:
    """Closes the view. The saved login stays as it was."""
    await browser.close_view((await context.digital_human(id)).login_profile, view_id)


@route("POST", "/runs/{run_id}/tickets", 201)
async def watch_run(context: Context, browser: BrowserClient, run_id: str) -> Ticket:
    """A way to see the page that the run works in, good once and for a minute. It takes no input."""
    run = await context.db.read(get, RunRow, run_id)
    if run.ended_at:
        raise Conflict(Say.RUN_HAS_ENDED())
    return _located(context, await browser.session_ticket(run.id))


def _located(context: Context, ticket: Ticket) -> Ticket:
    return ticket.model_copy(update={"url": f"{context.settings.live_url or ''}{ticket.url}"})
