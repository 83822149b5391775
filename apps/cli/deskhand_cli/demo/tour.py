"""The demo: the tutorial's steps, through the public API."""

import asyncio
import socket
import tempfile
from contextlib import AsyncExitStack, suppress

from deskhand_cli.connection import load_settings
from deskhand_cli.demo.lesson import show_it_once
from deskhand_cli.demo.office import PASSWORD, USER, Office, OfficeState
from deskhand_cli.demo.sample import KEYWORDS, adapted_sample
from deskhand_cli.failure import Failure
from deskhand_cli.launcher import network, server
from deskhand_cli.sign_in import fresh_browser
from deskhand_cli.terminal import describe_run, open_in_browser, say
from deskhand_contracts.api import Deskhand
from deskhand_contracts.digital_humans import DigitalHumanChange
from deskhand_contracts.logins import StorageState
from deskhand_contracts.runs import Status
from deskhand_dhp.files import write_zip
from deskhand_service.background import first_of
from deskhand_service.chromium import read_login
from deskhand_service.clock import Clock
from deskhand_service.settings import Settings


async def tour(*, once: bool, ports: list[int]) -> None:
    stop, clock = network.stop_signal(), Clock()
    listener, office_listener = _listen(ports), network.listen("127.0.0.1", 0)
    url, office_url = network.address_of(listener), network.address_of(office_listener)
    async with AsyncExitStack() as stack:
        settings = load_settings(data=stack.enter_context(tempfile.TemporaryDirectory(prefix="deskhand-demo-")))
        settings.database_url = settings.public_url = settings.live_url = settings.tls_cert = None
        office = Office(clock)
        await stack.enter_async_context(network.serving(office.app, office_listener))
        deskhand = await stack.enter_async_context(server.up(settings, clock, listener))

        async def show_around() -> None:
            id = await _set_up(deskhand, settings, office_url)
            await _three_runs(deskhand, id, office)
            other, other_listener = Office(clock, OfficeState(first_number=2001)), network.listen("127.0.0.1", 0)
            other_url = network.address_of(other_listener)
            await stack.enter_async_context(network.serving(other.app, other_listener))
            await show_it_once(deskhand, url, other, other_url, await _sign_in(settings.browser, other_url))
            if not once:
                await _stay_up(deskhand, settings, url, office_url)

        await first_of(show_around(), stop.wait())


async def _set_up(deskhand: Deskhand, settings: Settings, office_url: str) -> str:
    say(f"A practice office system runs at {office_url} (user {USER}, password {PASSWORD}).")
    it = await deskhand.install(write_zip(adapted_sample(office_url)))
    await deskhand.change(
        it.id, DigitalHumanChange(config=dict(KEYWORDS), decider="model" if settings.model else "routine")
    )
    say(f"Imported {it.name}, to approve '{KEYWORDS['approve_keywords']}' and reject '{KEYWORDS['reject_keywords']}'.")
    if settings.model:
        say(f"The decider is the model {settings.model}, because DESKHAND_MODEL is set.")
    else:
        say("The decider is the package's routine, because no model is set (DESKHAND_MODEL). It spends no tokens.")
    await deskhand.save_login(it.id, await _sign_in(settings.browser, office_url))
    say("Signed in through the office's form.")
    return it.id


async def _three_runs(deskhand: Deskhand, id: str, office: Office) -> None:
    async def run(title: str) -> None:
        say(f"\n── {title}\n")
        outcome = await deskhand.outcome(await deskhand.start_run(id))
        say(describe_run(outcome))
        say(f"\nThe office's own log: {office.log}.")
        if outcome.status not in (Status.SUCCEEDED, Status.SKIPPED):
            raise Failure("The demo cannot go on after this run. `deskhand doctor` checks the browser and the model.")

    await run("A report-only run: auto_approve is off, so it rehearses, and every write is held")
    await deskhand.change(id, DigitalHumanChange(config={"auto_approve": True}))
    await run("An approving run: auto_approve is on, and every write is read back")
    await run("A run with nothing to do")


async def _stay_up(deskhand: Deskhand, settings: Settings, url: str, office_url: str) -> None:
    link = url + (await deskhand.sign_in_link()).path
    say(f"\n── The console\n\nThis link signs you in, once: {link}")
    say(f"Add a request at {office_url}, and press Run now. Ctrl-C ends the demo and deletes its data.")
    say(f"For commands in another terminal: export DESKHAND_URL={url} DESKHAND_DATA={settings.data}")
    open_in_browser(link)
    await asyncio.Future()


async def _sign_in(browser: str | None, office_url: str) -> StorageState:
    async with fresh_browser(browser, windowed=False) as context:
        page = await context.new_page()
        await page.goto(office_url)
        await page.get_by_label("User").fill(USER)
        await page.get_by_label("Password").fill(PASSWORD)
        await page.get_by_role("button", name="Sign in").click()
        await page.locator("#user-menu").wait_for()
        return await read_login(context, {})


def _listen(ports: list[int]) -> socket.socket:
    for port in ports[:-1]:
        with suppress(Failure):
            return network.listen("127.0.0.1", port)
    return network.listen("127.0.0.1", ports[-1])
