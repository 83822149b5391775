"""Tries one script in the signed-in page. It is granted nothing, so every write is held, whatever the mode."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from itertools import count
from typing import Any

from deskhand_contracts.browser import BrowserCall, BrowserClient, BrowserReply, Destinations, Verdict
from deskhand_contracts.commands import Command, RunScript, Settle
from deskhand_contracts.digital_humans import Trial, TrialResult
from deskhand_runner.agent.guards.browser.call import EffectivePolicy
from deskhand_runner.db.tables import DigitalHumanRow
from deskhand_runner.digital_humans import effective
from deskhand_runner.platform.context import Context
from deskhand_service.app import API
from deskhand_service.errors import Invalid
from deskhand_service.ids import new_id
from deskhand_service.routes import Routes

route = Routes(API, "Digital Humans")


@route("POST", "/digital-humans/{id}/trials")
async def try_script(context: Context, browser: BrowserClient, id: str, body: Trial) -> TrialResult:
    """Runs a script once with its login. No write leaves, and no run or ledger entry is made."""
    row = await context.digital_human(id)
    reach, secrets = effective.reach(row, context.vault), effective.secrets(row, context.vault)
    if not (url := body.url or reach.home):
        raise Invalid(f"'{row.name}' names no address to try a script at. Give one.")
    params: Any = secrets.put_in(body.params)
    script, holds_secret = RunScript(source=body.source, params=params, timeout=30_000), params != body.params
    where = reach.destinations(is_confined=holds_secret)
    reply = await look(context, browser, row, url, script, where, holds_secret=holds_secret)
    held = [entry for entry in reply.journal if not entry.background]
    return TrialResult(ok=reply.ok, value=reply.value, url=reply.url, notes=reply.notes, held=held)


async def look(
    context: Context,
    browser: BrowserClient,
    row: DigitalHumanRow,
    url: str,
    command: Command,
    where: Destinations,
    *,
    holds_secret: bool = False,
) -> BrowserReply:
    async with looking(context, browser, row, url, where, holds_secret=holds_secret) as do:
        return await do(command)


@asynccontextmanager
async def looking(
    context: Context,
    browser: BrowserClient,
    row: DigitalHumanRow,
    url: str,
    where: Destinations,
    *,
    holds_secret: bool = False,
) -> AsyncIterator[Callable[[Command], Awaitable[BrowserReply]]]:
    """A session of its own, which has the login and in which no write leaves."""
    rules = await EffectivePolicy.of(context.db, row, row.spec)
    call = BrowserCall(
        id="trial",
        profile=row.login_profile,
        last_url=url,
        command=Settle(),
        actions=rules.request_actions,
        reads=rules.policy.reads or [],
        sign_in_requests=row.sign_in.requests,
        destinations=where,
        login_origins=effective.reach(row, context.vault).login_origins,
        secrets=dict(effective.secrets(row, context.vault).stand_ins),
        may_sign_out=False,
        holds_secret=holds_secret,
    )
    session, numbers = new_id("trial"), count()

    async def do(command: Command) -> BrowserReply:
        call.id, call.command, call.verdicts = f"trial{next(numbers)}", command, {}
        while (reply := await browser.call(session, call)).waiting:
            call.verdicts = {entry.id: Verdict(fate="held") for entry in reply.waiting}
        return reply

    try:
        yield do
    finally:
        await browser.close_session(session, for_good=True)
