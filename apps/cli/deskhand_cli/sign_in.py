"""Makes a login in a browser on the user's own machine."""

import asyncio
import os
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from playwright.async_api import BrowserContext, Error, async_playwright

from deskhand_cli.failure import Failure
from deskhand_cli.terminal import say
from deskhand_contracts.logins import NewLogin, StoredItem
from deskhand_service.chromium import NoBrowser, find_chromium, note_needs, read_login, read_session_storage

_NO_WINDOW = (
    "A window needs a screen, and Chrome, Edge or a full Chromium. Run this command on your own computer, with "
    "DESKHAND_URL and DESKHAND_TOKEN set, or send a Playwright storage state with --file."
)


@asynccontextmanager
async def fresh_browser(setting: str | None, *, windowed: bool) -> AsyncIterator[BrowserContext]:
    async with async_playwright() as playwright:
        try:
            browser = await playwright.chromium.launch(
                executable_path=find_chromium(setting, windowed=windowed),
                headless=not windowed,
                args=["--disable-blink-features=AutomationControlled"],
            )
        except (NoBrowser, Error) as error:
            remedy = _NO_WINDOW if windowed else "Run `deskhand doctor`."
            raise Failure(f"The browser did not start. {remedy}\n({str(error).splitlines()[0]})") from None
        try:
            yield await browser.new_context(no_viewport=True)
        except Error as error:
            raise Failure(f"No login was saved: {error.message.splitlines()[0]}") from None


async def sign_in_by_hand(setting: str | None, urls: list[str]) -> NewLogin:
    async with fresh_browser(setting, windowed=True) as context:
        needs = note_needs(context)
        for url in urls:
            await (await context.new_page()).goto(url, wait_until="commit")
        say("Sign in, in the window that has opened. Then press Enter here, or close the window.", err=True)
        say("That replaces the saved login. Ctrl-C keeps it.", err=True)
        entered = _enter_key()
        session_storage: dict[str, list[StoredItem]] = {}
        while context.pages and not entered.is_set():
            with suppress(TimeoutError):
                await asyncio.wait_for(entered.wait(), 0.3)
            # It goes with its tab, so it is read for as long as there is one.
            session_storage |= await read_session_storage(context.pages)
        state = await read_login(context, session_storage)
    if not (state.cookies or state.origins):
        raise Failure("The site stored nothing, so you were not signed in. The saved login stays as it was.")
    return NewLogin(cookies=state.cookies, origins=state.origins, sign_in=needs)


def _enter_key() -> asyncio.Event:
    pressed, loop = asyncio.Event(), asyncio.get_running_loop()

    def read() -> None:
        if os.read(sys.stdin.fileno(), 4096):
            loop.call_soon_threadsafe(pressed.set)

    # A daemon, reading unbuffered: nothing else lets the program exit while the read still waits.
    threading.Thread(target=read, daemon=True).start()
    return pressed
