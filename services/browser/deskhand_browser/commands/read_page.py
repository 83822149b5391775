"""The command that loads a page afresh and says what it shows, to prove a write by or to learn how to."""

import json
import re
from contextlib import suppress

from playwright.async_api import Error, Page, Request, Response
from pydantic import JsonValue

from deskhand_browser.commands.context import CommandContext
from deskhand_browser.commands.scripts import MAX_RESULT_CHARACTERS
from deskhand_browser.network.causes import is_housekeeping
from deskhand_browser.network.rejections import is_a_sign_in_page, reads_like_an_error
from deskhand_browser.page.helpers import ask
from deskhand_contracts.browser import PageReading
from deskhand_contracts.commands import ReadPage
from deskhand_contracts.common import MAX_DEPTH, depth_of
from deskhand_contracts.requests import WebRequest
from deskhand_dhp.policy import origin_of

# A box that is ticked is often hidden behind a drawn one.
_TEXTS = """(elements) => elements
  .filter((it) => it.matches('input, option') || it.checkVisibility({ visibilityProperty: true }))
  .map((it) => it.innerText ?? it.textContent)"""


async def read_page(context: CommandContext, command: ReadPage) -> JsonValue:
    missing: list[Request] = []

    def note_answer(response: Response) -> None:
        missing.extend([response.request] if response.status >= 400 else [])

    def note_failure(request: Request) -> None:
        missing.append(request)

    browser = context.tabs.context
    browser.on("response", note_answer)
    browser.on("requestfailed", note_failure)
    try:
        page = (await context.tab()).page
        await context.settle(page.main_frame)
    finally:
        browser.remove_listener("response", note_answer)
        browser.remove_listener("requestfailed", note_failure)
    html = await page.content()
    reading = PageReading(
        url=page.url,
        status=context.status,
        is_sign_in=is_a_sign_in_page(page.url, html),
        looks_broken=reads_like_an_error(html) or any(_was_needed(request, page) for request in missing),
        found=[await _shows(page, selector, text) for selector, text in command.look_for],
        data=await _json_in(context.response),
        **(await ask(page.main_frame, "describePage", command.row_of) if command.describe else {}),
    )
    return reading.model_dump(mode="json")


async def _shows(page: Page, selector: str | None, text: str | None) -> bool:
    """A text counts as whole words, so that 12 is not found in 112."""
    texts = await page.locator(selector or "body").evaluate_all(_TEXTS)
    wanted = re.compile(rf"(?<![A-Za-z0-9]){re.escape(' '.join((text or '').split()))}(?![A-Za-z0-9])")
    return any(text is None or wanted.search(" ".join(str(it).split())) for it in texts)


async def _json_in(response: Response | None) -> JsonValue:
    with suppress(Error, ValueError, RecursionError):
        if response and "html" not in response.headers.get("content-type", ""):
            data: JsonValue = json.loads((await response.body())[:MAX_RESULT_CHARACTERS])
            return data if depth_of(data) < MAX_DEPTH else None
    return None


def _was_needed(request: Request, page: Page) -> bool:
    """A list whose data never came is empty, and shows no item."""
    with suppress(Error):  # A worker's request has no frame.
        if request.resource_type in ("fetch", "xhr", "script") and request.frame.page is page:
            sent = WebRequest(request.method, request.url, request.post_data_buffer or b"")
            is_the_sites = origin_of(request.url) == origin_of(page.url) or request.resource_type != "script"
            return is_the_sites and not (request.method != "GET" and is_housekeeping(sent, set()))
    return False
