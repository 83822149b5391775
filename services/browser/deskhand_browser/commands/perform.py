"""Runs one command, within its time."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from playwright.async_api import Error
from pydantic import JsonValue

from deskhand_browser.commands import looking, moving, scripts, touching
from deskhand_browser.commands.scene import CommandFailed, Scene
from deskhand_contracts.commands import Command, Evaluate, File, RunScript

Handler = Callable[[Scene, Any], Awaitable[JsonValue | File]]

# Playwright's own timeouts come first. This one is for a page whose main thread hangs.
GRACE_SECONDS = 10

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
    "tab": moving.manage_tabs,
    "snapshot": looking.snapshot,
    "screenshot": looking.screenshot,
    "inspect": looking.inspect,
    "download": looking.download,
    "evaluate": scripts.evaluate,
    "run_script": scripts.run_script,
}


async def perform(scene: Scene, command: Command) -> JsonValue | File:
    is_script = isinstance(command, RunScript | Evaluate)
    seconds = getattr(command, "timeout", 30_000) / 1000 + (0 if is_script else GRACE_SECONDS)
    try:
        if is_script:
            await scene.tab()  # Opening the page again is not on the script's time.
        async with asyncio.timeout(seconds):
            scene.tabs.expect_reaction()
            result = await _HANDLERS[command.do](scene, command)
        if command.do in _TOUCHES:
            await scene.tabs.settle()
        return result
    except TimeoutError:
        # A script that is merely no longer awaited goes on sending requests.
        if scene.tabs.current:
            await scene.tabs.close(scene.tabs.current)
        what = "Script execution failed: it" if is_script else "The page"
        raise CommandFailed(f"{what} timed out after {seconds:g} s and was stopped.") from None
    except Error as error:
        raise CommandFailed(_in_short(error)) from None


def _in_short(error: Error) -> str:
    """Playwright's first line, and the last obstacle in its log of attempts."""
    first, *log = error.message.splitlines() or [""]
    obstacles = [line.strip(" -") for line in log if "intercepts" in line or "element is not" in line]
    return " ".join([first.partition(": ")[2] or first, *obstacles[-1:]])[:1000]
