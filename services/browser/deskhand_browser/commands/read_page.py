"""The command that loads a page afresh and says what it shows, to prove a write by or to learn how to."""

import re

from playwright.async_api import ElementHandle, Frame
from pydantic import JsonValue

from deskhand_browser.commands.context import CommandContext
from deskhand_browser.commands.json_lists import json_in
from deskhand_browser.commands.list_pages import views_of_list
from deskhand_browser.network.rejections import is_a_sign_in_page, reads_like_an_error
from deskhand_browser.page.helpers import ask, ask_for_element
from deskhand_contracts.browser import PageReading
from deskhand_contracts.commands import Items, ReadPage

# A box that is ticked is often hidden behind a drawn one.
_TEXTS = """(elements) => elements
  .filter((it) => it.matches('input, option') || it.checkVisibility({ visibilityProperty: true }))
  .map((it) => it.innerText ?? it.textContent)"""


async def read_page(context: CommandContext, command: ReadPage) -> JsonValue:
    page = (await context.tab()).page
    await context.settle(page.main_frame)
    html, load = await page.content(), context.tabs.loads.of(page)
    reading = PageReading(
        url=page.url,
        status=context.status,
        is_sign_in=is_a_sign_in_page(page.url, html),
        looks_broken=reads_like_an_error(html) or load.lacks_something,
        found=[await _shows(page.main_frame, selector, text) for selector, text in command.look_for],
        is_the_right_page=not command.page_says or await _shows(page.main_frame, None, command.page_says),
        data=await json_in(context.response),
    )
    frame = page.main_frame
    if command.sources and not reading.is_sign_in and (reading.status or 0) < 400:
        frame, row = await _row_of(context, command)
        reading.looks_broken = False  # It has read the whole list, or else failed.
        reading.found = [bool(row and await _shows(row, selector, text)) for selector, text in command.look_for]
    described = await ask(frame, "describePage", command.row_of, command.sources) if command.describe else {}
    return PageReading.model_validate(reading.model_dump() | described).model_dump(mode="json")


async def _row_of(context: CommandContext, command: ReadPage) -> tuple[Frame, ElementHandle | None]:
    async for view in views_of_list(context, Items(id=command.sources)):
        if any(row.id == command.row_of for row in view.new_rows):
            return view.frame, await ask_for_element(view.frame, "rowWithId", command.sources, command.row_of)
    return view.frame, None


async def _shows(box: Frame | ElementHandle, selector: str | None, text: str | None) -> bool:
    """A text counts as whole words, so that 12 is not found in 112."""
    texts = await box.eval_on_selector_all(selector or ("body" if isinstance(box, Frame) else ":scope"), _TEXTS)
    wanted = re.compile(rf"(?<![A-Za-z0-9]){re.escape(' '.join((text or '').split()))}(?![A-Za-z0-9])")
    return any(text is None or wanted.search(" ".join(str(it).split())) for it in texts)
