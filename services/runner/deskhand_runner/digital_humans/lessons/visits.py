"""Cuts a run into the steps that were taken for each item. No I/O."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile

from deskhand_contracts.links import looks_like_a_write
from deskhand_contracts.request_patterns import Sent, action_of
from deskhand_contracts.targets import Row, ShownStep
from deskhand_contracts.writes import Write
from deskhand_dhp.policy import Action
from deskhand_runner.digital_humans.drafts.addresses import own_page_of
from deskhand_sentences.catalogue import Say
from deskhand_service.errors import Invalid

_TURNS_A_PAGE = re.compile(
    r"\W*(\d*|(next|previous|first|last|older|newer)( \w+)?|(load|show) more.*|page \d+|[上下]一?页|加载更多)\W*",
    re.IGNORECASE,
)
_PRESSES = ("click", "double_click", "press_key")


@dataclass
class Visit:
    """What was done for one item."""

    item: str
    actions: list[str]
    first: int
    """The places, among the run's steps, of its first and last write."""
    last: int
    has_arrived: bool
    steps: list[ShownStep] = field(default_factory=list)
    page: str | None = None
    """Its own, if it was worked on there. The steps begin with that page open."""
    row: Row | None = None
    list_page: str | None = None
    list_steps: list[ShownStep] = field(default_factory=list)
    """What it took to bring the list up, once its page was open."""
    words: list[str] = field(default_factory=list)
    """Its title, and the lines of its row."""


def visits_in(steps: list[ShownStep], writes: list[Write], actions: list[Action]) -> list[Visit]:
    places = {step.id: place for place, step in enumerate(steps)}
    visits: list[Visit] = []
    for write, action, item in _acts(writes, actions):
        confirming = [it for other in writes for it in other.requests if it.continues == write.requests[0].id]
        own = [places[it.step.id] for it in (write.requests[0], *confirming) if it.step and it.step.id in places]
        if not own:
            continue
        last = own[-1] + len([*takewhile(lambda step: step.do == "handle_dialog", steps[own[-1] + 1 :])])
        visit = next((it for it in visits if it.item == item and it.last >= visits[-1].first), None)
        if visit is None:
            details = write.requests[0].step
            title = [details.titles.get(item) or details.title] if details else []
            visits.append(visit := Visit(item, [], own[0], last, has_arrived=write.state != "held", words=title))
        visit.actions, visit.last = [*dict.fromkeys([*visit.actions, action])], max(last, visit.last)
    ends = [places[it.step.id] for w in writes if w.label for it in w.requests[:1] if it.step and it.step.id in places]
    for visit in visits:
        others = [it.last for it in visits if it.last < visit.first]
        refused = [end for end in ends if end < visit.first and _names_another(steps[end], visit)]
        _fill_in(visit, steps[max([*others, *refused], default=-1) + 1 : visit.last + 1], visit.last - visit.first)
    return visits


def is_in_the_row(step: ShownStep, item: str) -> bool:
    """An item's own page has its id too, in what can look like a list of one."""
    if step.row is None or item not in step.row.ids.values():
        return False
    leads_on = step.link and own_page_of(step.link, item) not in (None, own_page_of(step.page, item))
    # Any page numbers its tabs and sections, and one of those numbers may be the item's by chance.
    is_named = any(id == item and source.startswith(("href=", "text=")) for source, id in step.row.ids.items())
    return bool((step.row.has_neighbours and is_named) or leads_on or not own_page_of(step.page, item))


def _acts(writes: list[Write], actions: list[Action]) -> Iterator[tuple[Write, str, str]]:
    """Each write that worked or was rehearsed, with its action and item."""
    for write in writes:
        if write.state in ("refused", "failed") or not write.requests or write.by_script or write.is_background:
            continue
        entry = write.requests[0]
        if entry.may_be_forged or entry.cause != "click" or entry.continues or entry.follows:
            continue
        if write.by_request and write.name and write.named_item:
            yield write, write.name, write.named_item
        elif (match := action_of(Sent(entry.as_request()), actions)) and not match.fault:
            yield from ((write, match.action, item) for item in match.items)


def _names_another(step: ShownStep, visit: Visit) -> bool:
    return not (is_in_the_row(step, visit.item) or own_page_of(step.page, visit.item)) and bool(step.row)


def _fill_in(visit: Visit, since: list[ShownStep], after_the_first_write: int) -> None:
    """`since` has all steps since the item before it was done."""
    item, before = visit.item, since[: len(since) - after_the_first_write]
    start = max((place for place, step in enumerate(before) if step.do == "open"), default=0)
    steps = [step for step in since[start:] if step.do != "open" or step is not since[start]]
    in_the_row = [place for place, step in enumerate(steps) if is_in_the_row(step, item)]
    # Someone may open an item, go back to the list, and open it again.
    links = [place for place in in_the_row if _opens_a_page(steps, place)]
    if not in_the_row:
        own = [place for place, step in enumerate(steps) if own_page_of(step.page, item)]
        if not own:
            raise Invalid(Say.NO_WAY_TO_THE_ITEM(item=item))
        visit.page, visit.steps = steps[own[0]].page, steps[own[0] :]
    else:
        place = links[-1] if links else in_the_row[0]
        visit.row, visit.list_page = steps[place].row, steps[place].page
        visit.list_steps, prepared = _before_the_row(steps[:place], steps[place])
        rest = [step for step in steps[place:] if not _is_in_another_row(step, steps[place], item)]
        visit.page, visit.steps = (steps[place].link, rest[1:]) if links else (None, [*prepared, *rest])
    lines = [line.rpartition(":\t")[2] for line in visit.row.text.splitlines()] if visit.row else []
    titles = [step.title for step in visit.steps[:1] if visit.page]
    visit.words = [*filter(None, dict.fromkeys([*visit.words, *titles, *lines]))]


def _opens_a_page(steps: list[ShownStep], place: int) -> bool:
    step, later = steps[place], steps[place + 1 : place + 2]
    is_a_link = step.do == "click" and step.link and not looks_like_a_write(step.link)
    return bool(is_a_link and later and later[0].page != step.page)


def _before_the_row(steps: list[ShownStep], in_the_row: ShownStep) -> tuple[list[ShownStep], list[ShownStep]]:
    """Those that brought the list up, such as a click on its tab, and the fields that were then filled in."""
    on_its_page = [*takewhile(lambda step: step.page == in_the_row.page, reversed(steps))][::-1]
    if passwords := [place for place, step in enumerate(on_its_page) if step.is_password]:
        signed_in = (place for place, step in enumerate(on_its_page) if place > passwords[-1] and step.do in _PRESSES)
        on_its_page = on_its_page[next(signed_in, passwords[-1]) + 1 :]
    kept = [
        step
        for step in on_its_page
        if not (_is_in_another_row(step, in_the_row, None) or step.do in ("hover", "handle_dialog"))
        if not (step.do == "click" and step.target and _TURNS_A_PAGE.fullmatch(step.target.name or ""))
    ]
    pressed = max((place + 1 for place, step in enumerate(kept) if step.do in _PRESSES), default=0)
    return kept[:pressed], kept[pressed:]


def _is_in_another_row(step: ShownStep, in_the_row: ShownStep, item: str | None) -> bool:
    if not (step.row and in_the_row.row and step.row.has_neighbours):
        return False
    return bool(step.row.ids.keys() & in_the_row.row.ids.keys()) and item not in step.row.ids.values()
