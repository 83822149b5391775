"""Commands that use the mouse and single keys."""

import asyncio
import time
from itertools import count
from typing import Any, NamedTuple

from playwright.async_api import Frame, Position
from pydantic import JsonValue

from deskhand_browser.commands.context import CommandContext, CommandFailed, Found
from deskhand_browser.page.helpers import ask, ask_for_element
from deskhand_contracts.commands import Click, HandleDialog, Hover, PressKey
from deskhand_contracts.targets import Target

# Long enough for a spinner to go, or a menu to open.
OBSTACLE_SECONDS = 1.2

_PAUSE_SECONDS = 0.05
_KEYS_THAT_MOVE = (
    *("Enter", "Escape", "Tab", "Shift+Tab", "Home", "End", "PageUp", "PageDown"),
    *("ArrowUp", "ArrowDown", "ArrowLeft", "ArrowRight"),
)
_FOCUSED_ELEMENT = """() => {
  let element = document.activeElement
  while (element?.shadowRoot?.activeElement) element = element.shadowRoot.activeElement
  return element
}"""
_HOVER_TARGETS = 4
_DRAG_START_PX = 10


class Aim(NamedTuple):
    found: Found
    position: Position
    force: bool
    """Playwright would wait in vain: the point is on the element's label, or the element never stops moving."""


async def click(context: CommandContext, command: Click) -> JsonValue:
    if command.drag_to:
        await _drag(context, command.uid, command.drag_to)
        return f"Dragged {command.uid} to {command.drag_to}."
    found, position, force = await aim_at(context, command.uid)
    if command.x is not None and command.y is not None:
        position = Position(x=command.x, y=command.y)
    if context.call.pictures_clicks:
        context.picture = await context.take_picture(found.frame.page)
    await found.element.click(
        position=position,
        force=force,
        button=command.button,
        modifiers=command.modifiers,
        click_count=2 if command.dbl_click else 1,
        no_wait_after=True,
    )
    return f"Clicked {command.uid}."


async def hover(context: CommandContext, command: Hover) -> JsonValue:
    found, position, force = await aim_at(context, command.uid, may_be_disabled=True)
    await found.element.hover(position=position, force=force)
    return f"The mouse is over {command.uid}."


async def press_key(context: CommandContext, command: PressKey) -> JsonValue:
    page = (await context.tab()).page
    if context.proxy.sites.is_on and command.key not in _KEYS_THAT_MOVE:
        context.check_for_input(await _focused_frame(page.main_frame))
    await page.keyboard.press(command.key)
    return f"Pressed {command.key}."


async def handle_dialog(context: CommandContext, command: HandleDialog) -> JsonValue:
    dialog = context.tabs.dialogs.waiting
    if dialog is None:
        raise CommandFailed("No dialog is open. If the page was opened anew, take again the step that brought it up.")
    if command.prompt_text is not None and not (dialog.type == "prompt" and command.accept):
        raise CommandFailed("promptText would be ignored: it is only for accepting a prompt.")
    if command.prompt_text and dialog.page:
        context.check_for_input(dialog.page.main_frame)
    await context.tabs.dialogs.answer(accept=command.accept, text=command.prompt_text)
    return f"{'Accepted' if command.accept else 'Dismissed'} the dialog."


async def aim_at(context: CommandContext, uid: str | Target, *, may_be_disabled: bool = False) -> Aim:
    """Scrolls to the element, and points at whatever makes it show. Fails soon if a person could not click it."""
    deadline, hovers, may_scroll = time.monotonic() + OBSTACLE_SECONDS, count(), True
    is_pointed_at = False
    while True:
        found = await context.element(uid)  # Anew each time, since scrolling may redraw a list.
        options = {"mayScroll": may_scroll, "mayBeDisabled": may_be_disabled}
        seen = await _seen_from_the_top(found, options)
        if seen["obstacle"] == "hidden" and (part := await ask_for_element(found.frame, "drawnPartOf", found.element)):
            found = Found(found.frame, part)
            seen = await _seen_from_the_top(found, options)
        obstacle = seen["obstacle"]
        if obstacle is None and is_pointed_at:
            return Aim(found, Position(x=seen["offset"]["x"], y=seen["offset"]["y"]), seen["force"])
        if is_pointed_at := obstacle is None:
            # The mouse may bring up something else at that very point, such as a row's buttons.
            await found.frame.page.mouse.move(seen["x"], seen["y"])
            continue
        if obstacle == "scrolled":
            may_scroll = False
        elif obstacle != "disabled" and (number := next(hovers)) < _HOVER_TARGETS and await _point_near(found, number):
            may_scroll = True
        elif time.monotonic() > deadline:
            raise CommandFailed(_why_not(uid, obstacle, context.hider()(seen.get("cover", ""))))
        await asyncio.sleep(_PAUSE_SECONDS)


async def _focused_frame(frame: Frame) -> Frame:
    """Each frame is asked only which of its own has the focus, so a stranger's cannot hide that it has."""
    if not frame.child_frames:
        return frame
    element = (await frame.evaluate_handle(_FOCUSED_ELEMENT)).as_element()
    inner = await element.content_frame() if element else None
    return await _focused_frame(inner) if inner else frame


async def _seen_from_the_top(found: Found, options: dict[str, bool]) -> dict[str, Any]:
    frame = found.frame
    seen: dict[str, Any] = await ask(frame, "aim", found.element, options)
    while seen["obstacle"] is None and frame.parent_frame:
        seen = await ask(frame.parent_frame, "coverOfFrame", await frame.frame_element(), seen)
        frame = frame.parent_frame
    return seen


async def _point_near(found: Found, number: int) -> bool:
    if not (target := await ask_for_element(found.frame, "hoverTarget", found.element, number)):
        return False
    await target.hover(force=True)
    return True


async def _drag(context: CommandContext, uid: str | Target, target_uid: str) -> None:
    mouse, target = (await context.tab()).page.mouse, await context.element(target_uid)
    found, position, force = await aim_at(context, uid)
    await found.element.hover(position=position, force=force)
    await mouse.down()
    try:
        # The drag must have begun before the page scrolls to its target.
        nearby = Position(x=position["x"] + _DRAG_START_PX, y=position["y"])
        await found.element.hover(position=nearby, force=True)
        for _ in range(2):  # The first move only enters the target.
            await target.element.hover(force=True)
    finally:
        await mouse.up()


def _why_not(uid: str | Target, obstacle: str, cover: str) -> str:
    if obstacle == "covered":
        return f'{uid} is covered by "{cover[:300]}". Deal with that first.'
    if obstacle == "disabled":
        return f"{uid} is disabled."
    return f"{uid} is not visible now. Open what holds it, or take a new browser_snapshot."
