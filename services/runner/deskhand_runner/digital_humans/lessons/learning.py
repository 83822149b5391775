"""What a run teaches: the actions, each choice's steps, and where the list of work may be. No I/O."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from deskhand_contracts.drafts import Offer
from deskhand_contracts.events import Event, HandedOver, Returned, Shown, Wrote
from deskhand_contracts.request_patterns import Sent, action_of
from deskhand_contracts.targets import ShownStep
from deskhand_contracts.writes import Write
from deskhand_dhp.policy import ITEM, Action, Policy
from deskhand_runner.db.tables import DigitalHumanRow
from deskhand_runner.digital_humans import effective
from deskhand_runner.digital_humans.drafts.addresses import first_page_of, item_in, own_page_of, without_values
from deskhand_runner.digital_humans.drafts.draft import draft_from
from deskhand_runner.digital_humans.lessons.sentences import AND_THEN
from deskhand_runner.digital_humans.lessons.steps import (
    SHORTEST_OWN_WORDS,
    Procedure,
    Step,
    list_steps,
    procedure_of,
    searches_for,
)
from deskhand_runner.digital_humans.lessons.visits import Visit, visits_in
from deskhand_sentences.catalogue import Say
from deskhand_service.errors import Invalid

MOST_LIST_PAGES = 3
MOST_SOURCES = 4


@dataclass(frozen=True)
class Taught:
    policy: Policy
    """All that is in force, with the actions and the reads that the lesson adds."""
    visits: list[Visit]
    procedures: dict[str, Procedure]
    """By the choice's name."""
    list_pages: list[str]
    """Where the list may be, the likeliest first."""
    list_steps: list[Step]
    link: str | None
    """The address of an item's page, with `{item}` in it."""
    reads_pages: bool
    mends: str | None
    """The choice whose steps no longer fitted, if the run was a lesson's."""

    @property
    def sources(self) -> list[str]:
        """Where each row that was used had its item's id. The surest comes first."""
        rows = [(visit.row, visit.item) for visit in self.visits if visit.row]
        seen = [at for at in (rows[0][0].ids if rows else []) if all(row.ids.get(at) == item for row, item in rows)]
        linked = [source_of(self.link)] if self.link and not rows else []
        return surest([*seen, *linked], self.visits)


def taught_by(row: DigitalHumanRow, events: list[Event]) -> Taught:
    """Raises `Invalid`, with the reason, if nothing can be learned."""
    steps = [step for event in events if isinstance(event, Shown | Returned) and _worked(event) for step in event.steps]
    writes = [*{event.write.id: event.write for event in events if isinstance(event, Wrote)}.values()]
    handed = next((event for event in events if isinstance(event, HandedOver) and event.item), None)
    if not any(write.requests and not write.is_background for write in writes):
        raise Invalid(Say.TAUGHT_NO_WRITE())
    # Mending gives new steps for what was chosen, and no new action.
    policy, offers = _with_its_draft(row, [] if handed else writes, steps)
    if not (visits := visits_in(steps, writes, policy.actions or [])):
        raise Invalid(Say.TAUGHT_NO_ITEM() if any(_is_a_click(it, steps) for it in writes) else Say.TAUGHT_NO_CLICKS())
    by_choice: dict[str, list[Visit]] = {}
    for visit in visits:
        by_choice.setdefault(AND_THEN.join(visit.actions), []).append(visit)
    used = {name for visit in visits for name in visit.actions} | _beside(writes, visits, policy)
    policy.actions = [
        it.model_copy(update={"learn_verify": not it.verify and it.names_an_item}) if it.label in used else it
        for it in policy.actions or []
        if it.label in used or it.label not in offers
    ]
    link = _link_of(visits)

    def is_a_search(value: str) -> bool:
        return len(value) >= SHORTEST_OWN_WORDS and searches_for(value, visits[0])

    return Taught(
        policy=policy,
        visits=visits,
        procedures={name: procedure_of(own, handed.texts if handed else {}) for name, own in by_choice.items()},
        list_pages=[without_values(it, is_a_search) for it in _list_pages(steps, visits, link)],
        list_steps=list_steps(visits[0]),
        link=link,
        reads_pages=any(visit.page or _was_opened(visit, steps) for visit in visits),
        mends=AND_THEN.join(handed.item.actions) if handed and handed.item else None,
    )


def source_of(link: str) -> str:
    """The source by which a list's rows link to pages like this one."""
    address = urlsplit(link)
    route = f"#{address.fragment}" if address.fragment else ""
    own = [pair for pair in address.query.split("&") if ITEM in pair]
    return f"href={address.path}{route}{'?' if own else ''}{''.join(own[:1])}"


def surest(sources: list[str], visits: list[Visit]) -> list[str]:
    """A page is opened by the id, so with a link to go by, an attribute that only happened to match is left out."""
    words = {word.casefold() for visit in visits for line in visit.words[:1] for word in line.split() if len(word) > 3}
    general = [it for it in dict.fromkeys(sources) if len(it) <= 80 and not _holds_a_title(it, words)]
    has_a_link = any(visit.page for visit in visits) and any(it.startswith("href=") for it in general)
    return [it for it in general if not has_a_link or it.startswith(("href=", "text="))][:MOST_SOURCES]


def _holds_a_title(address: str, words: set[str]) -> bool:
    return any("-" in part and len(words & {*part.casefold().split("-")}) > 1 for part in address.split("/"))


def _worked(event: Shown | Returned) -> bool:
    return isinstance(event, Shown) or event.ok


def _is_a_click(write: Write, steps: list[ShownStep]) -> bool:
    entries = (it for it in write.requests[:1] if it.cause == "click" and not it.may_be_forged)
    return any(it.step and it.step.id == step.id for it in entries for step in steps)


def _with_its_draft(row: DigitalHumanRow, writes: list[Write], steps: list[ShownStep]) -> tuple[Policy, set[str]]:
    """Also the names of the actions that are new."""
    drafted, draft = draft_from(row, writes)
    policy, offers = effective.policy(row).under(drafted or Policy()), draft.offers if draft else []
    if draft and draft.notes and not (offers or policy.actions):
        raise Invalid(draft.notes[0])
    picked = {offer.action.label: _with_its_item(offer, steps) for offer in offers if offer.choices}
    policy.actions = policy.actions and [picked.get(action.label, action) for action in policy.actions]
    return policy, {offer.action.label for offer in offers if offer.is_new}


def _with_its_item(offer: Offer, steps: list[ShownStep]) -> Action:
    """Where one example leaves a choice, the item is the value by which the list knew the row that was used."""
    of_rows = {id for step in steps if step.row and step.row.has_neighbours for id in step.row.ids.values()}
    fitting = [choice for choice in offer.choices if {*choice.values} <= of_rows]
    if offer.action.request and len(fitting) != 1:
        raise Invalid(Say.PICK_THE_ITEM_FIRST(name=offer.action.label))
    return fitting[0].action if offer.action.request else offer.action


def _beside(writes: list[Write], visits: list[Visit], policy: Policy) -> set[str]:
    """The actions that name no item, and that an item's steps send on the way."""
    own = {step.id for visit in visits for step in visit.steps}
    entries = [it for write in writes for it in write.requests[:1] if it.step and it.step.id in own]
    matches = (action_of(Sent(entry.as_request()), policy.actions or []) for entry in entries)
    return {match.action for match in matches if match}


def _link_of(visits: list[Visit]) -> str | None:
    """None if the items' addresses differ in more than the id. Each row's own link is then used."""
    links = {own_page_of(visit.page, visit.item) for visit in visits if visit.page}
    words = {word.casefold() for visit in visits for line in visit.words[:1] for word in line.split()}
    link = links.pop() if len(links) == 1 else None
    return None if link is None or _holds_a_title(link, words) else link


def _list_pages(steps: list[ShownStep], visits: list[Visit], link: str | None) -> list[str]:
    if used := [visit.list_page for visit in visits if visit.list_page]:
        return [first_page_of(used[0])]
    own = {visit.page for visit in visits}
    earlier = (step.page for step in reversed(steps[: visits[0].first]) if step.page.startswith("http"))
    others = (page for page in earlier if page not in own and not (link and item_in(link, page.partition("?")[0])))
    return [*dict.fromkeys(map(first_page_of, others))][:MOST_LIST_PAGES]


def _was_opened(visit: Visit, steps: list[ShownStep]) -> bool:
    """Then the choice may have gone by the item's page, although the work was done in its row."""
    links = {at for at, id in (visit.row.ids if visit.row else {}).items() if id == visit.item}
    pages = (own_page_of(step.page, visit.item) for step in steps if step.do == "open")
    return any(page and source_of(page) in links for page in pages)
