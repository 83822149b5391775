"""The API for logins, and for what signing in needs."""

from contextlib import suppress

from sqlmodel import Session, col, select

from deskhand_contracts.browser import BrowserClient
from deskhand_contracts.logins import (
    MAX_LOGIN_BYTES,
    Credentials,
    CredentialsFilter,
    Login,
    NewLogin,
    SignInNeeds,
    StorageState,
)
from deskhand_contracts.runs import SIGNED_IN, Answer
from deskhand_runner.api.runs.questions import answer
from deskhand_runner.db.rows import get
from deskhand_runner.db.tables import DigitalHumanRow, QuestionRow
from deskhand_runner.digital_humans import effective
from deskhand_runner.digital_humans.changes import confine
from deskhand_runner.platform.context import Context
from deskhand_runner.runs.service import Runs
from deskhand_service.app import API
from deskhand_service.errors import Conflict
from deskhand_service.routes import Routes

route = Routes(f"{API}/digital-humans", "Logins")


@route("PUT", "/{id}/login", max_body_bytes=MAX_LOGIN_BYTES)
async def save_login(context: Context, runs: Runs, id: str, body: NewLogin) -> Login:
    """Replaces the login, for all who share it, and answers their requests to sign in."""

    row = await context.digital_human(id)
    await runs.browser.save_login(row.login_profile, StorageState(cookies=body.cookies, origins=body.origins))
    return await after_signing_in(context, runs, row, body.sign_in)


async def after_signing_in(
    context: Context, runs: Runs, signed_in: DigitalHumanRow, needs: SignInNeeds, question_id: str | None = None
) -> Login:
    """`question_id` names a question in which the decider, in its own words, asked for this login."""

    def note(session: Session) -> None:
        for row in _users_of(session, signed_in.login_profile):
            if row.conversation_id:
                confine(row, needs.origins if row.id == signed_in.id else [])
            # A GraphQL query is to such a system what a GET is to others, and no page of it loads without one.
            row.sign_in = row.sign_in.plus(SignInNeeds(requests=[it for it in needs.requests if it.only == "queries"]))
            row.sign_in_to_confirm = needs.minus(row.sign_in)

    await context.db.write(note)
    await _let_the_runs_go_on(context, runs, signed_in.login_profile, question_id)
    return await get_login(context, runs.browser, signed_in.id)


async def _let_the_runs_go_on(context: Context, runs: Runs, profile: str, question_id: str | None = None) -> None:
    def open_questions(session: Session) -> list[QuestionRow]:
        theirs = col(QuestionRow.digital_human_id).in_(select(DigitalHumanRow.id).filter_by(login_profile=profile))
        return list(session.exec(select(QuestionRow).where(theirs, QuestionRow.status == "open")))

    def answer_with(session: Session, question: QuestionRow, said: Answer) -> None:
        recorder = runs.lock(session, question.run_id)
        answer(recorder, get(session, QuestionRow, question.id, lock=True), said)

    # Each in a transaction of its own, since a member's question needs its team locked before the member.
    for question in await context.db.read(open_questions):
        is_ours = question.asked.kind in ("login", "code")
        if is_ours or (question.id == question_id and question.asked.kind == "decider"):
            said = Answer(choice=SIGNED_IN) if is_ours else Answer(text=SIGNED_IN)
            with suppress(Conflict):
                await context.db.write(answer_with, question, said)


@route("PUT", "/{id}/credentials")
async def save_credentials(context: Context, runs: Runs, id: str, body: Credentials) -> Login:
    """Lets Deskhand sign in to this system by itself, for all who share the login. They replace any earlier ones."""

    def name_the_system(session: Session, profile: str) -> None:
        for row in _users_of(session, profile):
            if body.origin not in effective.reach(row, context.vault).login_origins:
                row.allowed_origins = list(dict.fromkeys([*row.allowed_origins, body.origin]))

    profile = (await context.digital_human(id)).login_profile
    await runs.browser.save_credentials(profile, body)
    await context.db.write(name_the_system, profile)
    await _let_the_runs_go_on(context, runs, profile)
    return await get_login(context, runs.browser, id)


@route("DELETE", "/{id}/credentials")
async def forget_credentials(context: Context, browser: BrowserClient, id: str, query: CredentialsFilter) -> None:
    """The login stays until it expires."""
    await browser.forget_credentials((await context.digital_human(id)).login_profile, query.url)


@route("GET", "/{id}/login")
async def get_login(context: Context, browser: BrowserClient, id: str) -> Login:
    """When the owner signed in, and where. Cookies are never given out."""
    row = await context.digital_human(id)
    login = await browser.login(row.login_profile)
    login.confirmed, login.to_confirm = row.sign_in, row.sign_in_to_confirm
    return login


@route("POST", "/{id}/login/confirm")
async def confirm_sign_in(context: Context, browser: BrowserClient, id: str, body: SignInNeeds) -> Login:
    """Lets what signing in used work in every mode. With a body, that becomes the whole confirmed list."""

    def confirm(session: Session) -> None:
        for row in _users_of(session, get(session, DigitalHumanRow, id).login_profile):
            row.sign_in = body if body.model_fields_set else row.sign_in.plus(row.sign_in_to_confirm)
            row.sign_in_to_confirm = SignInNeeds()

    await context.db.write(confirm)
    return await get_login(context, browser, id)


@route("DELETE", "/{id}/login")
async def forget_login(context: Context, browser: BrowserClient, id: str) -> None:
    """Deletes its own login, with its credentials. If it uses another's, it only stops doing so."""

    def forget(session: Session) -> None:
        row = get(session, DigitalHumanRow, id, lock=True)
        row.login_profile, row.sign_in, row.sign_in_to_confirm = id, SignInNeeds(), SignInNeeds()

    profile = (await context.digital_human(id)).login_profile
    if profile == id or len(await context.db.write(_users_of, profile)) == 1:
        await browser.forget_login(profile)
    await context.db.write(forget)


def _users_of(session: Session, profile: str) -> list[DigitalHumanRow]:
    rows = select(DigitalHumanRow).where(DigitalHumanRow.login_profile == profile).order_by(col(DigitalHumanRow.id))
    return list(session.exec(rows.with_for_update().execution_options(populate_existing=True)))
