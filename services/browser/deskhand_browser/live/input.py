"""Does in a page what the viewer did on its picture."""

import asyncio
from contextlib import suppress

from playwright.async_api import ElementHandle, Error, Frame, Page

from deskhand_contracts.common import well_formed
from deskhand_contracts.live import DropdownOption, FieldKind, Key, Mouse, Pick, Text, Wheel

# Up to here text is typed key by key, which a row of boxes for a code needs. A longer paste goes in at once.
LONGEST_TYPED = 200
LOOK_SECONDS = 1
MAX_OPTIONS = 2_000

_DROPDOWN = "select:enabled:not([multiple]):is(:not([size]), [size='0'], [size='1'])"
_OPENS_A_DROPDOWN = ("Space", "Alt+ArrowDown", "F4")
_OPTIONS = "e => [...e.options].map(o => ({ label: o.label, selected: o.selected, disabled: o.matches(':disabled') }))"
_TEXT_FIELD = (
    "textarea:focus, [contenteditable]:focus, "
    "input:focus:not([type=checkbox], [type=radio], [type=button], [type=submit], [type=image], [type=range])"
)


class InputDevices:
    def __init__(self) -> None:
        self.options: list[DropdownOption] | None = None
        """Chromium draws a dropdown's list outside the picture, so the viewer is given it to show."""
        self._dropdown: ElementHandle | None = None

    async def point(self, page: Page, given: object) -> None:
        if isinstance(given, Mouse | Wheel) and (size := page.viewport_size):
            await page.mouse.move(given.x * size["width"], given.y * size["height"])

    async def do(self, page: Page, given: Mouse | Wheel | Key | Text | Pick) -> None:
        await self.point(page, given)
        match given:
            case Mouse(do="down") if not await self._open_dropdown(page, "hover"):
                await page.mouse.down(click_count=given.clicks)
            case Mouse(do="up") if not self._dropdown:
                await page.mouse.up(click_count=given.clicks)
            case Wheel():
                await page.mouse.wheel(given.dx, given.dy)
            case Key() if not (given.key in _OPENS_A_DROPDOWN and await self._open_dropdown(page, "focus")):
                await page.keyboard.press(given.key)
            case Text(text=" ") if await self._open_dropdown(page, "focus"):
                pass
            case Text() if len(given.text) <= LONGEST_TYPED and given.text.isprintable():
                await page.keyboard.type(given.text)
            case Text():
                await page.keyboard.insert_text(given.text)
            case Pick():
                dropdown, self._dropdown, self.options = self._dropdown, None, None
                if dropdown and given.index is not None:
                    await dropdown.select_option(index=given.index, force=True, timeout=2_000)

    async def _open_dropdown(self, page: Page, state: str) -> bool:
        self._dropdown = self.options = None
        if dropdown := await _find(page, f"{_DROPDOWN}:{state}"):
            await dropdown.focus()
            options = (await dropdown.evaluate(_OPTIONS))[:MAX_OPTIONS]
            self._dropdown = dropdown
            self.options = [DropdownOption.model_validate(well_formed(option)) for option in options]
        return self._dropdown is not None


async def focused_field(page: Page) -> FieldKind | None:
    if (field := await _find(page, _TEXT_FIELD)) is None:
        return None
    try:
        return "password" if await field.evaluate("e => e.type === 'password'") else "text"
    finally:
        await field.dispose()


async def typed_password(page: Page) -> str:
    """What the password field that has the focus holds."""
    if (field := await _find(page, "input[type=password]:focus")) is None:
        return ""
    try:
        return await field.input_value(timeout=LOOK_SECONDS * 1000)
    finally:
        await field.dispose()


async def _find(page: Page, selector: str) -> ElementHandle | None:
    """In any frame. One that is loading, or hangs, is passed over."""

    async def look(frame: Frame) -> ElementHandle | None:
        with suppress(Error, TimeoutError):
            return await asyncio.wait_for(frame.query_selector(selector), LOOK_SECONDS)
        return None

    return next(filter(None, await asyncio.gather(*(look(frame) for frame in page.frames if frame.url))), None)
