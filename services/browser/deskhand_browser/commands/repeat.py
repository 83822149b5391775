"""After the owner's yes, brings the page back to where a write was held, and takes the step again."""

import asyncio
import time
from contextlib import suppress
from dataclasses import replace
from typing import Any

from playwright.async_api import Error
from pydantic import JsonValue

from deskhand_browser.commands import snapshots
from deskhand_browser.commands.context import CommandFailed, Scene
from deskhand_browser.commands.perform import perform
from deskhand_browser.network.replay import KEPT_OF_A_CALL, UID_ARGUMENTS, History, TakenStep
from deskhand_browser.page.helpers import ask
from deskhand_contracts.commands import File, Settle

RESTORE_SECONDS = 90
TARGET_SECONDS = 5

_NOT_FOUND = "The owner said yes, but the page has changed, and what the step used is no longer on it."


async def repeat(scene: Scene, saved: History) -> JsonValue | File:
    """The last step is the one that set the write off. If this call's command is another, that follows."""
    replay, (*earlier, last) = scene.gate.replay, saved.steps
    is_own = last.call_id == scene.call.repeats
    replay.use(saved)
    try:
        await _restore(scene, saved.url, earlier)
        result = await _take(scene, last.model_copy(update={"call_id": scene.call.id}) if is_own else last)
        await perform(replace(scene, call=scene.call.model_copy(update={"command": Settle(), "by_model": False})))
    finally:
        replay.use(None)
    return result if is_own else await perform(scene)


async def _restore(scene: Scene, url: str | None, steps: list[TakenStep]) -> None:
    replay = scene.gate.replay
    if scene.tabs.current:
        await scene.tabs.close(scene.tabs.current)
    scene.call = scene.call.model_copy(update={"last_url": url})
    if url is None:
        return
    replay.is_restoring = True
    try:
        with suppress(TimeoutError):
            async with asyncio.timeout(RESTORE_SECONDS):
                scene.tabs.reactions.begin_step()
                await scene.tab()
                await scene.settle()
                for step in steps:
                    # One whose item has left the page since is passed over. What the last step sends is checked anyway.
                    with suppress(CommandFailed):
                        await _take(replace(scene, used=None), step, seconds=0.5)
    finally:
        replay.is_restoring = False


async def _take(scene: Scene, step: TakenStep, seconds: float = TARGET_SECONDS) -> JsonValue | File:
    uids = {uid: await _find(scene, target, seconds) for uid, target in step.targets.items()}
    if scene.tabs.current:
        scene.tabs.current.shown = []  # The model knows none of the new uids.
    command = step.command.model_validate(_with_uids(step.command.model_dump(), uids))
    again = replace(
        scene,
        call=scene.call.model_copy(
            update={**step.model_dump(include=KEPT_OF_A_CALL), "id": step.call_id, "command": command}
        ),
    )
    try:
        return await perform(again)
    finally:
        scene.view, scene.used = again.view, again.used


async def _find(scene: Scene, target: JsonValue, seconds: float) -> str:
    tab, deadline = await scene.tab(), time.monotonic() + seconds
    while not scene.tabs.dialogs.waiting:
        with suppress(Error):
            await snapshots.read(scene, tab, verbose=False)
            for frame in tab.frames:
                if uid := await ask(frame, "uidOfTarget", target):
                    return f"e{uid}"
        if time.monotonic() > deadline:
            break
        await asyncio.sleep(0.2)
    raise CommandFailed(_NOT_FOUND)


def _with_uids(value: Any, uids: dict[str, str]) -> Any:
    if isinstance(value, list):
        return [_with_uids(item, uids) for item in value]
    if not isinstance(value, dict):
        return value
    replaced = {name: uids.get(item, item) for name, item in value.items() if name in UID_ARGUMENTS}
    inner = {name: _with_uids(item, uids) for name, item in value.items() if name not in (*UID_ARGUMENTS, "params")}
    return value | replaced | inner
