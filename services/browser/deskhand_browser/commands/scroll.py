"""The command that scrolls a list or the page."""

import time

from pydantic import JsonValue

from deskhand_browser.commands.context import CommandContext, CommandFailed, Found
from deskhand_browser.page.helpers import ask, ask_for_element
from deskhand_contracts.commands import Scroll

SEARCH_SECONDS = 25


async def scroll(context: CommandContext, command: Scroll) -> JsonValue:
    box, direction = await _box(context, command), command.direction
    if command.text is None:
        if box and await scroll_once(context, box, direction):
            return f"Scrolled {'to the ' if direction in ('top', 'bottom') else ''}{direction}."
        return f"It is at its end, and scrolls no further ({direction})."
    frame = box.frame if box else (await context.tab()).page.main_frame
    deadline = time.monotonic() + SEARCH_SECONDS
    while not await ask(frame, "showsText", command.text, box.element if box else None):
        if time.monotonic() > deadline:
            raise CommandFailed(f"'{command.text}' did not show within {SEARCH_SECONDS} s. Call again to go on.")
        if not (box and await scroll_once(context, box, direction)):
            raise CommandFailed(f"It was scrolled {direction} to its end, and '{command.text}' did not show.")
    return f"Scrolled until '{command.text}' shows."


async def _box(context: CommandContext, command: Scroll) -> Found | None:
    if command.uid:
        frame, element = await context.element(command.uid)
        box = await ask_for_element(frame, "scrollerFor", element, command.direction)
        return Found(frame, box) if box else None
    tab = await context.tab()
    # A list that has more comes first, whichever frame holds it.
    for must_have_more in (True, False):
        for frame in tab.frames:
            if not frame.is_detached() and (
                box := await ask_for_element(frame, "scrollerFor", None, command.direction, must_have_more)
            ):
                return Found(frame, box)
    return None


async def scroll_once(context: CommandContext, box: Found, direction: str) -> bool:
    context.tabs.reactions.begin_step()
    outcome = await ask(box.frame, "scrollOnce", box.element, direction)
    if outcome["wheel"]:  # The box draws its own scrolling.
        before = await box.element.inner_html()
        await box.element.hover(force=True)
        await box.frame.page.mouse.wheel(*outcome["wheel"])
        await context.settle(box.frame)
        return await box.element.inner_html() != before
    await ask(box.frame, "nextFrames")
    await context.settle(box.frame)
    return bool(outcome["moved"])
