"""Goes through a list: down each of its pages, and on to the next."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

from playwright.async_api import Error, Frame, Page, Request
from pydantic import BaseModel

from deskhand_browser.chromium.loading import Load
from deskhand_browser.commands import json_lists, snapshots
from deskhand_browser.commands.context import CommandContext, CommandFailed, Found
from deskhand_browser.commands.json_lists import ListedRow
from deskhand_browser.commands.page_faults import fail_unless_it_loaded
from deskhand_browser.commands.scroll import scroll_once
from deskhand_browser.network.rejections import reads_like_an_error
from deskhand_browser.page.helpers import ask, ask_for_element
from deskhand_contracts.commands import Items
from deskhand_sentences.catalogue import Say

MAX_ITEMS = 2_000
MAX_PAGES = 100
DRAW_SECONDS = 2
DATA_SECONDS = 10


class _Read(BaseModel):
    rows: list[ListedRow] | None
    source: str | None = None
    page: str = ""


@dataclass(frozen=True)
class View:
    """As much of the list as the page holds at one moment."""

    frame: Frame
    source: str | None
    new_rows: list[ListedRow]
    text: str


async def views_of_list(context: CommandContext, wanted: Items) -> AsyncIterator[View]:
    """It starts at the page that is open. If it cannot reach the list's end, it fails."""
    page, seen, pending = (await context.tab()).page, set[str](), set[Request]()

    def view_of(frame: Frame, read: _Read) -> View:
        new = [*{row.id: row for row in read.rows or [] if row.id not in seen}.values()]
        seen.update(row.id for row in new)
        if len(seen) > MAX_ITEMS:
            raise CommandFailed(Say.LIST_HAS_TOO_MANY_ITEMS(most=f"{MAX_ITEMS:,}"))
        return View(frame, read.source, new, read.page)

    for number in range(1, MAX_PAGES + 1):
        await fail_unless_it_loaded(context, page, wanted.url)
        if (data := await json_lists.json_in(context.tabs.loads.of(page).response)) is not None:
            source, rows = json_lists.rows_in(data, wanted.id, getattr(wanted, "example", None), page.url)
            yield (view := view_of(page.main_frame, _Read(rows=rows, source=source)))
            if not (view.new_rows and (address := json_lists.next_page(data, context.tabs.loads.of(page), len(seen)))):
                return
            await context.visit(page, address, 30_000)
            continue
        frame, read = await _once_it_is_drawn(context, page, wanted, is_first=number == 1)
        if number > 1 and all(row.id in seen for row in read.rows or []):
            await _wait_for_its_data(context.tabs.loads.of(page), pending)
            frame, read = await _once_it_is_drawn(context, page, wanted, is_first=False)
        before = len(seen)
        yield view_of(frame, read)
        if read.source:  # The next page may have other lists, and fewer rows than those.
            wanted = wanted.model_copy(update={"id": [read.source]})
        while (box := await ask_for_element(frame, "scrollerOfList", wanted.id)) and await scroll_once(
            context, Found(frame, box), "down"
        ):
            yield view_of(frame, await _read(context, frame, wanted))
        if len(seen) == before and number > 1 and context.tabs.loads.of(page).lacks_something:
            raise CommandFailed(Say.NEXT_PAGE_DID_NOT_LOAD())
        pending = {*context.tabs.loads.of(page).awaited}
        if len(seen) == before or not await _turn_the_page(context, frame, wanted, number):
            return
    raise CommandFailed(Say.LIST_HAS_TOO_MANY_PAGES(most=MAX_PAGES))


async def _wait_for_its_data(load: Load, pending: set[Request]) -> None:
    """The old rows stay until the new have come. What was `pending` before the page was turned may never end."""
    began = time.monotonic()
    while load.awaited - pending:
        if time.monotonic() - began > DATA_SECONDS:
            raise CommandFailed(Say.NEXT_PAGE_DID_NOT_LOAD())
        await asyncio.sleep(0.1)


async def _once_it_is_drawn(
    context: CommandContext, page: Page, wanted: Items, *, is_first: bool
) -> tuple[Frame, _Read]:
    began, has_settled = time.monotonic(), False
    while True:
        frame, read = await _in_any_frame(context, page, wanted)
        load, waited = context.tabs.loads.of(page), time.monotonic() - began
        has_work = read.rows and (not wanted.offering or any(row.offers for row in read.rows))
        if (has_work and not load.awaited) or (read.rows and has_settled):
            return frame, read
        if not has_settled:  # A script may be about to draw it.
            await context.settle(page.main_frame)
            has_settled = True
            continue
        is_at_rest = not load.awaited or waited > DATA_SECONDS
        if read.rows is not None and is_at_rest:
            await _check_that_it_is_empty(context, page, wanted.url if is_first else None)
            return frame, read
        if is_at_rest and waited > DRAW_SECONDS:
            await fail_unless_it_loaded(context, page, wanted.url)
            raise CommandFailed(Say.LIST_NOT_FOUND())
        await asyncio.sleep(0.2)


async def _in_any_frame(context: CommandContext, page: Page, wanted: Items) -> tuple[Frame, _Read]:
    reads = [(page.main_frame, _Read(rows=None))]
    for frame in (frame for frame in page.frames if frame.url.startswith("http")):
        with suppress(Error):  # It may be on its way elsewhere.
            reads.append((frame, await _read(context, frame, wanted)))
    return max(reads, key=lambda it: -1 if it[1].rows is None else len(it[1].rows))


async def _read(context: CommandContext, frame: Frame, wanted: Items) -> _Read:
    if wanted.offering:
        await snapshots.read(context, await context.tab(), verbose=False)
    options = {
        "sources": wanted.id,
        "under": wanted.under,
        "offering": [target.model_dump() for target in wanted.offering],
        "withTheRest": context.call.command.do == "items" and not wanted.find,
    }
    return _Read.model_validate(await ask(frame, "readItems", options))


async def _check_that_it_is_empty(context: CommandContext, page: Page, asked_for: str | None) -> None:
    await fail_unless_it_loaded(context, page, asked_for)
    if context.tabs.loads.of(page).lacks_something or reads_like_an_error(await page.content()):
        raise CommandFailed(Say.LIST_LOOKS_BROKEN())
    if asked_for and urlsplit(asked_for).path.rstrip("/") != urlsplit(page.url).path.rstrip("/"):
        raise CommandFailed(Say.LED_TO_ANOTHER_PAGE())


async def _turn_the_page(context: CommandContext, frame: Frame, wanted: Items, number: int) -> bool:
    if not (control := await ask_for_element(frame, "nextPageControl", wanted.id, number)):
        return False
    context.tabs.reactions.begin_step()
    if address := await ask(frame, "addressBehind", control):
        await context.visit(frame.page, address, 30_000)
    else:
        await control.click(no_wait_after=True)
        await context.settle(frame)
    if context.gate.has_kept_work_back:
        raise CommandFailed(Say.PAGING_WAS_HELD())
    return True
