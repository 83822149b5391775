"""The commands that read a list of work, and one item's own page."""

from urllib.parse import quote

from pydantic import JsonValue

from deskhand_browser.commands.context import CommandContext, CommandFailed
from deskhand_browser.commands.json_lists import ListedRow
from deskhand_browser.commands.list_pages import View, views_of_list
from deskhand_browser.commands.navigate import navigate
from deskhand_browser.commands.page_faults import fail_unless_it_loaded
from deskhand_browser.page.helpers import ask, ask_for_element
from deskhand_contracts.browser import ListReading
from deskhand_contracts.commands import DescribeList, Items, Navigate, ReadItem
from deskhand_contracts.common import cut
from deskhand_contracts.requests import WebRequest
from deskhand_contracts.targets import Item
from deskhand_dhp.policy import ITEM
from deskhand_sentences.catalogue import Say

LONGEST_ROW = 2_000
LONGEST_ITEM = 20_000
# A shorter line, such as "Approved", may be both a filter of the list and a fact about the item.
SHORTEST_SHARED_LINE = 12


async def list_items(context: CommandContext, command: Items) -> JsonValue:
    await _open(context, command.url)
    page = (await context.tab()).page
    start, views = page.url, list[View]()
    async for view in views_of_list(context, command):
        if found := [row for row in view.new_rows if row.id == command.find]:
            return [_item(context, command, found[0]).model_dump()]
        views.append(view)
    if command.find is not None:
        raise CommandFailed(Say.ITEM_IS_GONE())
    if page.url != start and not command.url:  # The routine goes on in the page that it had opened.
        await context.visit(page, start, 30_000)
    context.tabs.lines_of_the_list = {_value_of(line) for view in views for line in view.text.splitlines()}
    return [item.model_dump() for item in _items(context, command, views)]


async def describe_list(context: CommandContext, command: DescribeList) -> JsonValue:
    await _open(context, command.url)
    views, row, first_page = list[View](), None, None
    async for view in views_of_list(context, command):
        first_page = first_page if views else await ask(view.frame, "addressOfTheFirstPage")
        views.append(view)
        if element := await ask_for_element(view.frame, "rowWithId", [view.source or ""], command.example):
            row = await ask(view.frame, "describeRow", element)
    items = _items(context, command, views)
    return ListReading(items=items, source=views[0].source, row=row, first_page=first_page).model_dump()


async def read_item(context: CommandContext, command: ReadItem) -> JsonValue:
    if not (item := command.item).url:
        raise CommandFailed(Say.ITEM_HAS_NO_PAGE())
    await _open(context, item.url)
    page = (await context.tab()).page
    await context.settle(page.main_frame)
    await fail_unless_it_loaded(context, page, item.url)
    texts = [await ask(frame, "textOfThePage") for frame in page.frames if frame.url.startswith(("http", "about:src"))]
    shared = {
        line for line in context.tabs.lines_of_the_list if len(line) >= SHORTEST_SHARED_LINE or not line.isalpha()
    }
    shared |= {_value_of(line) for line in item.text.splitlines()}
    own = [line for line in "\n".join(texts).splitlines() if line not in shared]
    return item.model_dump() | {"text": cut(context.hider()("\n".join([item.text, *own]).strip()), LONGEST_ITEM)}


async def _open(context: CommandContext, url: str | None) -> None:
    if context.tabs.current:  # What a row shows under the mouse is no part of its text.
        await context.tabs.current.page.mouse.move(0, 0)
    if url:
        await navigate(context, Navigate(url=url))


def _items(context: CommandContext, command: Items, views: list[View]) -> list[Item]:
    rows = [row for view in views for row in view.new_rows]
    if command.offering:  # If no row has the control, it may have been renamed, and the step that needs it must say so.
        rows = [row for row in rows if row.offers] or [row for row in rows if row.may_offer]
    return [_item(context, command, row) for row in rows]


def _item(context: CommandContext, command: Items, row: ListedRow) -> Item:
    """Its address is safe to open: a link that acts is never it."""
    links = [command.link.replace(ITEM, quote(row.id, safe="@:"))] if command.link else row.links
    url = next((link for link in links if not context.gate.is_a_write(WebRequest("GET", link))), None)
    return Item(id=row.id, text=cut(context.hider()(row.text), LONGEST_ROW), url=url)


def _value_of(line: str) -> str:
    return line.rpartition(":\t")[2]
