"""Sorts requests into kinds, and makes an action of each kind. No I/O."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from itertools import chain, count
from typing import Any
from urllib.parse import quote

from pydantic import ValidationError

from deskhand_contracts.changing_values import is_random
from deskhand_contracts.drafts import ItemChoice, Offer
from deskhand_contracts.links import words_in
from deskhand_contracts.request_fields import names_an_id
from deskhand_contracts.request_patterns import Sent, action_of
from deskhand_contracts.writes import JournalEntry
from deskhand_dhp.policy import ITEM, Action, ActionRequest
from deskhand_runner.digital_humans.drafts.examples import Example, Place, field_name, ids_in, is_hidden, template_of
from deskhand_runner.ledger.headlines import label_of, sentence_case, title_of

MOST_EXAMPLES = 3
MOST_CHOICES = 8


@dataclass
class Kind:
    name: str
    examples: list[Example]

    @property
    def options(self) -> list[tuple[Place, ...]]:
        """Where the item could be. Places that held the same in each of several examples go together."""
        first, *_ = examples = self._one_for_each_item
        places = [at for at in first.candidates if all(at in it.values for it in examples)]
        if len(examples) == 1:
            return [(at,) for at in places]
        if not any(it.values[at] != first.values[at] for it in examples for at in places):
            places = [at for at in first.numbered if all(at in it.values for it in examples)]
        by_values: dict[Hashable, list[Place]] = defaultdict(list)
        for at in places:
            if len(set(values := tuple(str(it.values[at]) for it in examples))) > 1:
                by_values[values].append(at)
        options = [tuple(same) for same in by_values.values()]
        # A page makes up ids of its own, which vary too, but it does not show them.
        shown = [it for it in options if all(example.shows(it[0]) for example in examples)]
        is_all_noise = all(self._is_made_up(it[0]) for it in options if it not in shown)
        return shown if shown and is_all_noise else options

    @property
    def settings(self) -> dict[Place, list[str]]:
        """Its short values that are the same each time, other than its one id."""
        first, fields = self.examples[0], (at for at in self.examples[0].values if at.part != "path")
        same = (at for at in fields if all(it.values.get(at) == first.values[at] for it in self.examples))
        return {at: first.values[at] for at in same if first.is_a_setting(at) and [*first.candidates] != [at]}

    def pattern(self, item: tuple[Place, ...]) -> ActionRequest:
        first = self.examples[0]
        fixed = {at: each[0] for at, each in first.values.items() if at not in item and self._is_fixed(at, bool(item))}
        wanted = fixed | {at: template_of(at, first.values[at][0]) for at in item}
        path = [*first.segments[:3], *(_segment(first, n, wanted) for n in range(3, len(first.segments)))]
        query = [f"{escaped(at.name)}={escaped(value)}" for at, value in wanted.items() if at.part == "query"]
        seen = {field_name(at) for it in self.examples for at in it.values if at.part != "path"}
        shown = {field_name(Place("body", name)) for it in self.examples for name in it.step.editable}
        return ActionRequest(
            method=first.entry.override or first.entry.method,
            url=f"{'/'.join(path)}{'*' if ';' in first.entry.url.partition('?')[0] else ''}?{'&'.join([*query, '*'])}",
            body=nested({at.name: value for at, value in wanted.items() if at.part == "body"}),
            other_fields=sorted((seen | shown) - {field_name(at) for at in wanted if at.part != "path"}),
        )

    @property
    def _one_for_each_item(self) -> list[Example]:
        """A second try at one item shows nothing of what varies."""
        by_ids = {str(it.candidates): it for it in self.examples}
        by_title = {it.step.title: it for it in self.examples}
        has_other_ids = len({str([it.ids[at] for at in it.numbered]) for it in by_title.values()}) > 1
        return [*(by_title if len(by_ids) == 1 and has_other_ids else by_ids).values()]

    def _is_made_up(self, at: Place) -> bool:
        return all(is_random(it.values[at][0]) for it in self.examples)

    def _is_fixed(self, at: Place, has_an_item: bool) -> bool:
        """Too much is safer than too little: a request that then fails to match is held, and offered."""
        first = self.examples[0]
        if any(it.values.get(at) != first.values[at] for it in self.examples) or is_hidden(first.values[at][0]):
            return False
        if at in first.candidates and len(self._one_for_each_item) == 1:
            return has_an_item and (at.part == "path" or (not names_an_id(at.name) and first.is_a_setting(at)))
        return at.part == "path" or at in first.operations or all(it.is_a_setting(at) for it in self.examples)


def draft_actions(entries: list[JournalEntry], taken_names: Iterable[str]) -> tuple[list[Offer], list[str]]:
    """`entries` has the oldest first. It also gives the names of the kinds of which no action can be made."""
    together: list[list[Kind]] = []
    for kind in _kinds([Example(entry) for entry in entries]):
        # The kinds that one step sends make one action.
        if beside := next((kinds for kinds in together if _are_of_one_step(kinds[0], kind)), None):
            beside.append(kind)
        else:
            together.append([kind])
    offers: list[Offer] = []
    unlearned, taken = [], set(taken_names)
    for kinds in together:
        try:
            offer = _offer(_unique(kinds[0], taken), kinds)
        except ValidationError:
            offer = None
        if offer is None or not all(_fits(offer.action, it.entry) for kind in kinds for it in kind.examples):
            unlearned.append(kinds[0].name)
        elif all(offer.action.request != it.action.request for it in offers):
            offers.append(offer)
            taken.add(offer.action.label)
    return offers, unlearned


def _fits(action: Action, entry: JournalEntry) -> bool:
    """If a body cannot be read, and the address names no item, the action would allow anything there."""
    match = action_of(Sent(entry.as_request()), [action])
    return bool(match and not match.fault and (match.items or entry.fields is not None or entry.body in ("", "{}")))


def _kinds(examples: list[Example]) -> list[Kind]:
    by_button: dict[tuple[Hashable, ...], Kind] = {}
    for it in examples:
        ids = {int(at.name): template_of(at, it.values[at][0]) for at in it.candidates if at.part == "path"}
        path = [ids.get(n, part) for n, part in enumerate(it.segments)]
        key = (it.entry.override or it.entry.method, *path, *it.operations.items(), name := name_of(it))
        by_button.setdefault(key, Kind(name, [])).examples.append(it)
    # Two buttons may send the same, as "Close" and "Close with comment" do.
    kinds: dict[Hashable, Kind] = {}
    for (*request, _), kind in by_button.items():
        kinds.setdefault((*request, str(kind.settings)), Kind(kind.name, [])).examples += kind.examples
    return [*kinds.values()]


def _are_of_one_step(one: Kind, other: Kind) -> bool:
    steps, others = ({it.step.id for it in kind.examples} for kind in (one, other))
    is_by_a_button = all(it.step.label for it in one.examples)
    return is_by_a_button and others <= steps and one.examples[0].entry.endpoint != other.examples[0].entry.endpoint


def _offer(name: str, kinds: list[Kind]) -> Offer:
    def action(chosen: Kind, item: tuple[Place, ...]) -> Action:
        ids = {tuple(it.values[item[0]]) for it in chosen.examples} if item else set()
        same = (
            [at for at in kind.options if {tuple(it.values[at[0]]) for it in kind.examples} <= ids] for kind in kinds
        )
        items = [item if kind is chosen else found[0] if found else () for kind, found in zip(kinds, same, strict=True)]
        return Action(name=name, request=[kind.pattern(at) for kind, at in zip(kinds, items, strict=True)])

    kind = min(kinds, key=lambda it: len(it.options) or MOST_CHOICES)
    options = kind.options[:MOST_CHOICES]
    choices = [
        ItemChoice(
            field=None if at.part == "path" else at.name,
            values=[*dict.fromkeys(id for it in kind.examples for value in it.values[at] for id in ids_in(at, value))][
                :5
            ],
            action=action(kind, (at, *same)),
        )
        for at, *same in options
    ]
    titles = [title for it in kind.examples if (title := title_of(it.entry))]
    return Offer(
        action=choices[0].action if len(choices) == 1 else action(kind, ()),
        examples=[*dict.fromkeys(titles)][:MOST_EXAMPLES],
        choices=choices if len(choices) > 1 else [],
    )


def name_of(example: Example) -> str:
    """Without what its button says of the one item."""
    label = re.sub(r"\S*\d\S*|[“\"「].*[”\"」]| \+ ", " ", label_of(example.entry))
    if (name := " ".join(label.split())) and name not in example.step.title.split(" · "):
        return sentence_case(name)
    orders = [value for value in example.operations.values() if len(value) < 60 and re.search(r"[a-z]{3}", value)]
    places = [part for part in example.segments[3:] if re.fullmatch(r"[A-Za-z_-]+", part)][-1:]
    words = words_in(" ".join(orders[:1] if len(words_in(" ".join(orders[:1]))) > 1 else [*orders[:1], *places]))
    return sentence_case(" ".join(dict.fromkeys(words))) or "Send"


def _unique(kind: Kind, taken: set[str]) -> str:
    told_apart = [
        f"{kind.name} ({value})"
        for value in kind.examples[0].operations.values()
        if re.fullmatch(r"[\w -]{1,30}", value)
    ]
    numbered = (f"{kind.name} {number}" for number in count(2))
    return next(name for name in chain([kind.name], told_apart, numbered) if name not in taken)


def _segment(example: Example, number: int, wanted: dict[Place, str]) -> str:
    """An id that is not the item, and varies, is any id: the words around it stay."""
    at, own = Place("path", str(number)), example.segments[number]
    if not own or ITEM not in wanted.get(at, ITEM):
        return own.replace("*", "%2A")
    template = template_of(at, example.values[at][0]) if at in example.values else ITEM
    return template if at in wanted else template.replace(ITEM, "*")


def escaped(text: str) -> str:
    return ITEM.join(quote(part, safe="/[]:@") for part in text.split(ITEM))


def nested(fields: dict[str, str]) -> Any:
    if "" in fields:  # The body is a list of ids.
        return [fields[""]]
    body: dict[str, Any] = {}
    for name, value in fields.items():
        *outer, last = name.split(".")
        inner = body
        for part in outer:
            inner = inner.setdefault(part, {}) if isinstance(inner.get(part, {}), dict) else {}
        inner[last] = value
    return body
