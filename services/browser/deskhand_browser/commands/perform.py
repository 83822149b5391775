"""Runs one command, within its time, until what it set off has landed or the page asks a question."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from playwright.async_api import Error
from pydantic import JsonValue

from deskhand_browser.commands import (
    download,
    fill,
    interact,
    items,
    navigate,
    read,
    read_page,
    scripts,
    scroll,
    snapshots,
    upload,
)
from deskhand_browser.commands.context import CommandContext, CommandFailed
from deskhand_browser.commands.steps import begin_step, end_last_step
from deskhand_browser.commands.targets import find_targets
from deskhand_browser.network.reactions import LONGEST_STEP_SECONDS
from deskhand_contracts.browser import reports_failure
from deskhand_contracts.commands import (
    Evaluate,
    File,
    HandleDialog,
    Items,
    Navigate,
    ReadItem,
    RunScript,
    Scroll,
    Settle,
    Tab,
)
from deskhand_sentences.catalogue import Say
from deskhand_service.background import first_of

Handler = Callable[[CommandContext, Any], Awaitable[JsonValue | File]]

# Playwright's own timeouts come first. This one is for a page whose main thread hangs.
GRACE_SECONDS = 10
# An action that clicks a button may return before the page has sent anything.
ACTION_ECHO_SECONDS = 1

TOUCHES: dict[str, Handler] = {
    "click": interact.click,
    "hover": interact.hover,
    "press_key": interact.press_key,
    "handle_dialog": interact.handle_dialog,
    "fill": fill.fill,
    "upload": upload.upload,
}
_MOVES: dict[str, Handler] = {
    "navigate": navigate.navigate,
    "wait_for": navigate.wait_for,
    "tab": navigate.manage_tabs,
    "scroll": scroll.scroll,
}
_HANDLERS: dict[str, Handler] = {
    **TOUCHES,
    **_MOVES,
    "check_login": navigate.check_login,
    "read_page": read_page.read_page,
    "items": items.list_items,
    "describe_list": items.describe_list,
    "read_item": items.read_item,
    "picture": read.picture,
    "settle": navigate.settle,
    "snapshot": snapshots.snapshot,
    "screenshot": read.screenshot,
    "inspect": read.inspect,
    "download": download.download,
    "evaluate": scripts.evaluate,
    "run_script": scripts.run_script,
}


async def perform(context: CommandContext) -> JsonValue | File:
    dialogs = context.tabs.dialogs
    if context.call.page != "current":
        with dialogs.treated_as("accept"):
            return await _within_its_time(context)
    if context.call.needs_its_page and context.tabs.current is None:
        raise CommandFailed(Say.PAGE_WAS_LOST())
    await _prepare_for_dialogs(context)
    await end_last_step(context)
    answered = dialogs.waiting
    work = asyncio.ensure_future(_within_its_time(context))
    await first_of(work, dialogs.next_after(answered))
    # A dialog stops the page, and nothing more can be done or read until it is answered.
    return dialogs.describe() if work.cancelled() else work.result()


async def _prepare_for_dialogs(context: CommandContext) -> None:
    call, dialogs = context.call, context.tabs.dialogs
    command = call.command
    if isinstance(command, Navigate | Items | ReadItem) or (isinstance(command, Tab) and command.action != "list"):
        await context.tabs.leave_dialog()
    if dialogs.waiting and not isinstance(command, HandleDialog | Settle):
        raise CommandFailed(dialogs.describe())
    if command.do in TOUCHES or (call.by_model and isinstance(command, Evaluate | Navigate | Tab)):
        dialogs.treatment = "ask"
    elif isinstance(command, RunScript | Evaluate | Navigate | Tab | Items | ReadItem):
        dialogs.treatment = "accept"


async def _within_its_time(context: CommandContext) -> JsonValue | File:
    command, gate = context.call.command, context.gate
    is_script, is_touch = isinstance(command, RunScript | Evaluate), command.do in TOUCHES
    shows_page = context.call.by_model and (is_touch or command.do in _MOVES)
    context.tabs.reuse.note_start(context.call)
    seconds = getattr(command, "timeout", LONGEST_STEP_SECONDS * 1000) / 1000 + (0 if is_script else GRACE_SECONDS)
    try:
        await find_targets(context)
        if is_script or is_touch:
            # Opening the page is not on the command's time, and what it sends as it loads is not the command's doing.
            await begin_step(context, tab := await context.tab(), "script" if is_script else "touch")
        elif isinstance(command, Navigate | Tab | Scroll | Items | ReadItem):
            await begin_step(context, context.tabs.current, None)
        async with asyncio.timeout(seconds):
            context.tabs.reactions.begin_step()
            result = await _HANDLERS[command.do](context, command)
            if is_script:
                await context.tabs.hear_out(tab)
        if is_touch or shows_page:
            await context.settle()
        if shows_page:
            context.view = await snapshots.view_after_step(context)
        if context.call.page == "action" and not reports_failure(result):
            with suppress(TimeoutError):
                await asyncio.wait_for(gate.has_written.wait(), ACTION_ECHO_SECONDS)
        return result
    except TimeoutError:
        # A script that is merely no longer awaited goes on sending requests.
        if context.used:
            await context.tabs.close(context.used)
        what = "Script execution failed: it" if is_script else "The page"
        raise CommandFailed(f"{what} timed out after {seconds:g} s and was stopped.") from None
    except Error as error:
        raise CommandFailed(_in_short(error)) from None
    finally:
        context.tabs.reactions.end_step()
        if context.used:
            context.tabs.reuse.note_end(context.call, context.used.page)


def _in_short(error: Error) -> str:
    """Playwright's first line, and the last obstacle in its log of attempts."""
    first, *log = error.message.splitlines() or [""]
    obstacles = [line.strip(" -") for line in log if "intercepts" in line or "element is not" in line]
    return " ".join([first.partition(": ")[2] or first, *obstacles[-1:]])[:1000]
