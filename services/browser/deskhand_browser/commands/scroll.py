"""The command that scrolls a list or the page."""

import time

from pydantic import JsonValue

from deskhand_browser.commands.context import CommandFailed, Found, Scene
from deskhand_browser.page.helpers import ask, ask_for_element
from deskhand_contracts.commands import Scroll

SEARCH_SECONDS = 25


async def scroll(scene: Scene, command: Scroll) -> JsonValue:
    box, direction = await _box(scene, command), command.direction
    if command.text is None:
        if box and await _move(scene, box, direction):
            return f"Scrolled {'to the ' if direction in ('top', 'bottom') else ''}{direction}."
        return f"It is at its end, and scrolls no further ({direction})."
    frame = box.frame if box else (await scene.tab()).page.main_frame
    deadline = time.monotonic() + SEARCH_SECONDS
    while not await ask(frame, "showsText", command.text, box.element if box else None):
        if time.monotonic() > deadline:
            raise CommandFailed(f"'{command.text}' did not show within {SEARCH_SECONDS} s. Call again to go on.")
        if not (box and await _move(scene, box, direction)):
            raise CommandFailed(f"It was scrolled {direction} to its end, and '{command.text}' did not show.")
    return f"Scrolled until '{command.text}' shows."


async def _box(scene: Scene, command: Scroll) -> Found | None:
    if command.uid:
        frame, element = await scene.element(command.uid)
        box = await ask_for_element(frame, "scrollerFor", element, command.direction)
        return Found(frame, box) if box else None
    tab = await scene.tab()
    # A list that has more comes first, whichever frame holds it.
    for must_have_more in (True, False):
        for frame in tab.frames:
            if not frame.is_detached() and (
                box := await ask_for_element(frame, "scrollerFor", None, command.direction, must_have_more)
            ):
                return Found(frame, box)
    return None


async def _move(scene: Scene, box: Found, direction: str) -> bool:
    scene.tabs.reactions.begin_step()
    outcome = await ask(box.frame, "scrollOnce", box.element, direction)
    if outcome["wheel"]:  # The box draws its own scrolling.
        before = await box.element.inner_html()
        await box.element.hover(force=True)
        await box.frame.page.mouse.wheel(*outcome["wheel"])
        await scene.settle(box.frame)
        return await box.element.inner_html() != before
    await ask(box.frame, "nextFrames")
    await scene.settle(box.frame)
    return bool(outcome["moved"])
