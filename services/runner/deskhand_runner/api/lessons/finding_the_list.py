"""Opens the list that a lesson would work on, so that none is offered whose list cannot be read."""

import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import NamedTuple

from pydantic import TypeAdapter

from deskhand_contracts.browser import BrowserClient, BrowserReply, ListReading
from deskhand_contracts.commands import Command, DescribeList
from deskhand_runner.api.digital_humans.script_test import looking
from deskhand_runner.db.tables import DigitalHumanRow
from deskhand_runner.digital_humans import effective
from deskhand_runner.digital_humans.drafts.addresses import first_page_of
from deskhand_runner.digital_humans.lessons.learning import Taught, surest
from deskhand_runner.digital_humans.lessons.steps import Step
from deskhand_runner.platform.context import Context
from deskhand_sentences.catalogue import Say
from deskhand_service.errors import Invalid

Browser = Callable[[Command], Awaitable[BrowserReply]]

_COMMAND: TypeAdapter[Command] = TypeAdapter(Command)


class FoundList(NamedTuple):
    args: dict[str, object]
    """For `browser_items`."""
    opening: list[Step]
    length: int


async def find_list(context: Context, browser: BrowserClient, row: DigitalHumanRow, taught: Taught) -> FoundList:
    reach = effective.reach(row, context.vault)
    if not (pages := taught.list_pages or [*filter(None, [reach.home])]):
        raise Invalid(Say.TAUGHT_NO_LIST())
    found, faults = [], []
    with_its_reads = row.model_copy(update={"policy": taught.policy})
    async with looking(context, browser, with_its_reads, pages[0], reach.destinations()) as do:
        for page in pages:
            try:
                found.append(await _at(do, page, taught))
            except Invalid as fault:
                faults.append(fault)
            if found and found[-1].length:
                return found[-1]
    if found:
        return found[0]
    raise faults[0]


async def _at(do: Browser, page: str, taught: Taught, *, may_go_back: bool = True) -> FoundList:
    visit, sources = taught.visits[0], taught.sources
    opening = [Step("browser_navigate", {"url": page}), *taught.list_steps] if taught.list_steps else []
    where: dict[str, object] = {} if opening else {"url": page}
    under = visit.row.under if visit.row else ""

    async def read(sources: list[str]) -> ListReading:
        commands = [_COMMAND.validate_python({"do": it.tool.removeprefix("browser_")} | it.args) for it in opening]
        described = DescribeList.model_validate(where | {"id": sources, "under": under or None, "example": visit.item})
        for command in (*commands, described):
            if not (reply := await do(command)).ok:
                raise Invalid(Say.LIST_CANNOT_BE_READ(url=page, why=str(reply.value)))
        return ListReading.model_validate(reply.value)

    reading = None
    with suppress(Invalid):
        reading = await read(sources) if sources else None
    if reading is None:  # Nothing was seen of its rows, or they have no such links.
        reading, sources = await read([]), []
        if not _has_items_like(reading, visit.item):
            raise Invalid(Say.LIST_CANNOT_BE_READ(url=page, why=Say.LIST_HAS_OTHER_IDS(item=visit.item)))
    if reading.first_page and may_go_back and not opening and first_page_of(reading.first_page) != page:
        return await _at(do, first_page_of(reading.first_page), taught, may_go_back=False)
    seen = [at for at, id in reading.row.ids.items() if id == visit.item] if reading.row else []
    sources = surest([*filter(None, [reading.source]), *sources, *(seen if not visit.row else [])], taught.visits)
    if reading.row and not (visit.row or visit.has_arrived):  # A write may have moved it to another list.
        under = reading.row.under
    controls = [it.first_in_the_row for it in taught.procedures.values()]
    offering = [it for it in controls if it] if all(controls) else []
    args = where | {"id": sources, "link": taught.link, "under": under, "offering": offering}
    return FoundList({name: value for name, value in args.items() if value}, opening, len(reading.items))


def _has_items_like(reading: ListReading, example: str) -> bool:
    def shape(id: str) -> str:
        return re.sub(r"\d+", "0", id) if len(id) < 16 else str(len(id))

    return any(shape(item.id) == shape(example) for item in reading.items)
