"""Runs one command, within its time."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from playwright.async_api import Error
from pydantic import JsonValue

from deskhand_browser.commands import downloading, looking, moving, scripts, touching
from deskhand_browser.commands.scene import CommandFailed, Scene
from deskhand_contracts.browser import reports_failure
from deskhand_contracts.commands import Evaluate, File, RunScript

Handler = Callable[[Scene, Any], Awaitable[JsonValue | File]]

# Playwright's own timeouts come first. This one is for a page whose main thread hangs.
GRACE_SECONDS = 10
# An action that clicks a button may return before the page has sent anything.
ACTION_ECHO_SECONDS = 1

_TOUCHES: dict[str, Handler] = {
    "click": touching.click,
    "hover": touching.hover,
    "fill": touching.fill,
    "press_key": touching.press_key,
    "upload": touching.upload,
}
_HANDLERS: dict[str, Handler] = {
    **_TOUCHES,
    "navigate": moving.navigate,
    "wait_for": moving.wait_for,
    "check_login": moving.check_login,
    "tab": moving.manage_tabs,
    "snapshot": looking.snapshot,
    "screenshot": looking.screenshot,
    "inspect": looking.inspect,
    "download": downloading.download,
    "evaluate": scripts.evaluate,
    "run_script": scripts.run_script,
}


async def perform(scene: Scene) -> JsonValue | File:
    command, gate = scene.call.command, scene.gate
    is_script, is_touch = isinstance(command, RunScript | Evaluate), command.do in _TOUCHES
    seconds = getattr(command, "timeout", 30_000) / 1000 + (0 if is_script else GRACE_SECONDS)
    try:
        if is_script or is_touch:
            # Opening the page is not on the command's time, and what it sends as it loads is not the command's doing.
            tab = await scene.tab()
            gate.activity = "script" if is_script else "touch"
            gate.script_tab = tab if is_script else None
            if is_touch:
                gate.watcher.touch(tab)
        async with asyncio.timeout(seconds):
            scene.tabs.expect_reaction()
            result = await _HANDLERS[command.do](scene, command)
            if is_script:
                await scene.tabs.hear_out(tab)
        if is_touch:
            await scene.tabs.settle()
        if scene.call.page == "action" and not reports_failure(result):
            with suppress(TimeoutError):
                await asyncio.wait_for(gate.has_written.wait(), ACTION_ECHO_SECONDS)
        return result
    except TimeoutError:
        # A script that is merely no longer awaited goes on sending requests.
        if scene.used:
            await scene.tabs.close(scene.used)
        what = "Script execution failed: it" if is_script else "The page"
        raise CommandFailed(f"{what} timed out after {seconds:g} s and was stopped.") from None
    except Error as error:
        raise CommandFailed(_in_short(error)) from None


def _in_short(error: Error) -> str:
    """Playwright's first line, and the last obstacle in its log of attempts."""
    first, *log = error.message.splitlines() or [""]
    obstacles = [line.strip(" -") for line in log if "intercepts" in line or "element is not" in line]
    return " ".join([first.partition(": ")[2] or first, *obstacles[-1:]])[:1000]
