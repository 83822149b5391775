"""Commands that go somewhere, or wait for something."""

import asyncio
from contextlib import suppress

from playwright.async_api import Error
from playwright.async_api import TimeoutError as PlaywrightTimeout
from pydantic import JsonValue

from deskhand_browser.commands.context import CommandContext, CommandFailed, web_url
from deskhand_contracts.commands import CheckLogin, Navigate, Settle, Tab, WaitFor


async def navigate(context: CommandContext, command: Navigate) -> JsonValue:
    web_url(command.url)
    await context.tabs.note_session_storage()
    tabs, spare = context.tabs, context.tabs.spare
    tab = context.used = tabs.current or await tabs.open()
    await tabs.use_device(tab, command.device or tab.device)
    is_from_the_login_check = tab is spare and tab.device == "pc" and tabs.reactions.was_idle
    if is_from_the_login_check and tabs.reuse.is_as_loaded(tab.page, command.url):
        context.admit(command.url)
        context.response = tabs.loads.of(tab.page).response
    else:
        await context.visit(tab.page, command.url, command.timeout)
    title = ""
    with suppress(Error):  # The page may be on its way elsewhere already.
        title = await tab.page.title()
    return {"url": tab.page.url, "status": context.status, "title": title[:300]}


async def wait_for(context: CommandContext, command: WaitFor) -> JsonValue:
    seconds = command.timeout / 1000
    if not command.text:
        await asyncio.sleep(seconds)
        return f"Waited {seconds:g} s."
    page = (await context.tab()).page
    with suppress(TimeoutError):
        async with asyncio.timeout(max(seconds, 0.5)):
            while True:
                for frame in page.frames:
                    with suppress(Error):
                        if await frame.get_by_text(command.text).filter(visible=True).count():
                            return f"'{command.text}' is on the page."
                await asyncio.sleep(0.1)
    raise CommandFailed(f"'{command.text}' did not appear within {seconds:g} s.")


async def settle(context: CommandContext, command: Settle) -> JsonValue:
    """All the waiting is done before any command that may leave the page."""
    return None


async def check_login(context: CommandContext, command: CheckLogin) -> JsonValue:
    """It waits a little, since single sign-on may take a few redirects to come back."""
    page = (await context.tab()).page
    if (context.status or 0) >= 500 or context.status == 429:
        raise CommandFailed(f"The site answered HTTP {context.status}, which says nothing of the login.")
    try:
        await page.locator(command.selector).first.wait_for(state="attached", timeout=5_000)
    except PlaywrightTimeout:
        return False
    return True


async def manage_tabs(context: CommandContext, command: Tab) -> JsonValue:
    tabs = context.tabs
    if command.action == "new":
        url = command.url and web_url(command.url)
        tab = await tabs.open()
        if url:
            await context.visit(tab.page, url, 30_000)
    elif command.action != "list":
        if command.page_idx is None and command.action == "close":
            tab = await context.tab()
        elif command.page_idx is not None and 0 <= command.page_idx < len(tabs.all):
            tab = tabs.all[command.page_idx]
        else:
            raise CommandFailed(f"Give the pageIdx of an open tab. There are {len(tabs.all)}, counted from 0.")
        await tabs.note_session_storage()
        if command.action == "select":
            tabs.current = tab
        else:
            await tabs.close(tab)
            tabs.current = tabs.current or next(reversed(tabs.all), None)
    return [{"pageIdx": i, "url": tab.page.url, "selected": tab is tabs.current} for i, tab in enumerate(tabs.all)]
