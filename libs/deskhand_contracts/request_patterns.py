"""Which action or read a request is, and which items it names. No I/O.

An action is matched twice. The loose match asks whether any server could take the request for the action, and the
exact one whether every server would. A request that passes only the first is never sent.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from deskhand_contracts import graphql
from deskhand_contracts.address_patterns import match_address, match_text, may_lead_to, parameters_in
from deskhand_contracts.ambiguity import Ambiguous, check_item, check_spelling, loosely, overrides_in
from deskhand_contracts.changing_values import is_changing
from deskhand_contracts.links import looks_like_a_write
from deskhand_contracts.request_fields import (
    Field,
    Path,
    body_fields,
    fields_in,
    is_an_operation,
    listed_in,
    name_of,
    names_an_id,
    query_fields,
)
from deskhand_contracts.requests import SAFE_METHODS, WEBSOCKET, WebRequest, is_paging
from deskhand_dhp.policy import ITEM, Action, ActionRequest, Read, RequestPattern

MAX_ITEMS = 500

# Rails and ASP.NET send a ticked box together with a hidden field that says the opposite.
_TICKED = ({"0", "1"}, {"true", "false"})

Wanted = dict[str, list[str]]


class Match(NamedTuple):
    action: str
    part: int = 0
    """Which of the action's requests it is."""
    items: Sequence[str] = ()
    fault: str | None = None
    """Why it cannot be told what the request does."""


@dataclass(frozen=True)
class Sent:
    """A request, read once for all the patterns that it is held against."""

    request: WebRequest
    may_be_forged: bool = False
    """The model's own code may have made it."""
    is_background: bool = False

    @cached_property
    def query(self) -> list[Field]:
        return query_fields(self.request.url)

    @cached_property
    def body(self) -> list[Field]:
        return body_fields(self.request)

    @cached_property
    def overrides(self) -> set[str]:
        return overrides_in(self.request, (*self.query, *self.body))

    @cached_property
    def by_loose_name(self) -> dict[str, list[Field]]:
        found = defaultdict(list)
        for field in (*self.query, *self.body):
            found[loosely(field.name)].append(field)
        return dict(found)


def action_of(sent: Sent, actions: Sequence[Action]) -> Match | None:
    """Of several that fit, the one that names the most: a comment that also closes an issue is a close."""
    found: list[tuple[tuple[int, int], Match]] = []
    near: list[tuple[int, str]] = []
    for action in actions:
        for part, pattern in ((n, it) for n, it in enumerate(action.request) if _resembles(sent, it)):
            try:
                items = _items(sent, pattern)
            except Ambiguous as fault:
                return Match(action.label, part, fault=str(fault))
            detail = len(_wanted_anywhere(pattern)), len(pattern.url.replace("*", "").replace(ITEM, ""))
            if items is None:
                near.append((detail[0], action.label))
            else:
                found.append((detail, Match(action.label, part, items)))
    best = [match for detail, match in found if detail == max(detail for detail, _ in found)]
    rivals = [*(match.action for match in best), *(name for size, name in near if all(size > it[0] for it, _ in found))]
    if best and (other := next((name for name in rivals if name != best[0].action), None)):
        return Match(best[0].action, fault=f"it could also be '{other}'")
    return best[0] if best else None


def is_a_write(request: WebRequest, actions: Sequence[Action] = ()) -> bool:
    """Whether it must be judged before it is sent. The body makes no difference."""
    if request.method == "OPTIONS" or request.method not in SAFE_METHODS:
        return request.method != "OPTIONS"
    sent = Sent(request)
    is_like_an_action = any(_resembles(sent, pattern) for action in actions for pattern in action.request)
    return is_like_an_action or looks_like_a_write(request.url) or bool(sent.overrides - {*SAFE_METHODS})


def is_read(sent: Sent, reads: Iterable[Read], actions: Sequence[Action] = ()) -> bool:
    """However wide a rule is, it lets nothing through that could be an action."""
    patterns = [it for action in actions for it in action.request if may_lead_to(it.url, sent.request.url)]
    return any(_fits(sent, read) and all(_tells_apart(sent, read, it) for it in patterns) for read in reads)


def _fits(sent: Sent, read: Read) -> bool:
    request = sent.request
    if read.method != request.method or request.is_a_message or match_address(read.url, request) is None:
        return False
    if read.only == "queries" and not request.is_graphql_query:
        return False
    if read.only == "background" and (sent.may_be_forged or not sent.is_background):
        return False
    wanted = _wanted(fields_in(read.body))
    # A server may take the last of two parameters, and so do something else.
    if len({it.path for it in sent.query}) < len(sent.query) or sent.overrides - {"GET", *wanted.get("_method", [])}:
        return False
    try:
        check_spelling(request, wanted)
        return _values(sent, sent.body, wanted, _wanted_in_query(read)) is not None and all(
            sum(it.name == name for it in sent.body) == len(values) for name, values in wanted.items()
        )
    except Ambiguous:
        return False


def _tells_apart(sent: Sent, read: Read, pattern: ActionRequest) -> bool:
    own, actions = _wanted_anywhere(read), _wanted_anywhere(pattern)
    if read.only == "queries" or any(
        own.get(name, fixed) != fixed for name, fixed in actions.items() if ITEM not in fixed[0]
    ):
        return True
    if _resembles(sent, pattern):
        # A preview is the write's own form with one field more. Only the page can be trusted to mean that.
        return bool(own.keys() - actions.keys()) and not sent.may_be_forged and sent.is_background
    is_of_its_kind = pattern.method in (sent.request.method, *sent.overrides)
    return not (is_of_its_kind and all(loosely(name) in sent.by_loose_name for name in actions))


def _resembles(sent: Sent, pattern: ActionRequest) -> bool:
    request, wanted = sent.request, _wanted_anywhere(pattern)
    if (request.method == WEBSOCKET and not request.is_a_message) or not may_lead_to(pattern.url, request.url):
        return False
    # Many servers take a link with the form's fields for the form.
    has_fixed_fields = any(ITEM not in it.value for it in fields_in(pattern.body))
    if pattern.method not in ("GET", request.method, *sent.overrides) and not has_fixed_fields:
        return False
    for name, values in wanted.items():
        given = {it.value.strip().casefold() for it in sent.by_loose_name.get(loosely(name), [])}
        if not given or not (ITEM in values[0] or "*" in values[0] or values[0].strip().casefold() in given):
            return False
    return not request.is_graphql_query or "query" in wanted


def _items(sent: Sent, pattern: ActionRequest) -> list[str] | None:
    """None if it is like the action, and yet another kind of request."""
    request, in_query, in_body = sent.request, _wanted_in_query(pattern), _wanted(fields_in(pattern.body))
    check_spelling(request, [*in_query, *in_body])
    named = {value.upper() for value in (in_query | in_body).get("_method", [])}
    if len(sent.overrides) > 1 or sent.overrides - named - {pattern.method}:
        raise Ambiguous(f"it asks to be taken for {' or '.join(sorted(sent.overrides))}")
    if pattern.method not in (request.method, *sent.overrides):
        return None
    is_a_link = pattern.method in SAFE_METHODS
    url = f"{pattern.url}?*" if is_a_link and in_body and "?" not in pattern.url else pattern.url
    in_path = match_address(url, request)
    places = [
        _values(sent, sent.query, in_query, in_body),
        _values(sent, sent.query if is_a_link else sent.body, in_body, in_query),
    ]
    if in_path is None or None in places or _has_an_unknown_field(sent, pattern):
        return None
    if any("/" in item for item in in_path):
        raise Ambiguous("its item holds a '/'")
    _check_mutation(sent, in_body)
    lists = [*([check_item(item)] for item in in_path), *(items for place in places for items in place or [])]
    if any(set(items) != set(lists[0]) for items in lists):
        raise Ambiguous("it names different items in different places")
    if lists and len(lists[0]) > MAX_ITEMS:
        raise Ambiguous(f"it names more than {MAX_ITEMS} items")
    if lists and len(set(lists[0])) < len(lists[0]):
        raise Ambiguous("it names an item twice")
    return lists[0] if lists else []


def _values(sent: Sent, fields: list[Field], wanted: Wanted, elsewhere: Wanted) -> list[list[str]] | None:
    """The items of each field that has `{item}`. None if a field is missing, or has another value.

    `elsewhere` is what the pattern wants in the other place, the query or the body.
    """
    found = []
    for name, values in wanted.items():
        own, is_the_item = [it for it in fields if it.name == name], ITEM in values[0]
        given = {it.value for it in own}
        if not own or not (is_the_item or given & {*values}):
            return None
        others = [it for it in sent.by_loose_name[loosely(name)] if not (it.name == name and name in elsewhere)]
        if {it.value for it in others} - given:
            raise Ambiguous(f"it gives '{name}' twice")
        is_also_above = any(_is_above(it.name, name) and not it.holds_json for it in fields)
        if not own[0].holds_json and (is_also_above or any(_is_above(name, it.name) for it in fields)):
            raise Ambiguous(f"it gives '{name}' in two forms")
        if is_the_item or is_an_operation(name, values[0]):
            _check_each_entry_has(name, own, fields)
        if is_the_item:
            if (items := _items_in(name, values[0], own)) is None:
                return None
            found.append(items)
        elif given != {*values} and (sent.may_be_forged or given not in _TICKED or values[0] in ("0", "false")):
            raise Ambiguous(f"it gives '{name}' twice")
    return found


def _items_in(name: str, template: str, own: list[Field]) -> list[str] | None:
    # A form's list of boxes may begin with an empty value, so that it is sent when none is ticked.
    each = [match_text(template, it.value) for it in [it for it in own if it.value] or own]
    if not any(each):
        return None
    if not all(it and len(set(it)) == 1 for it in each):
        raise Ambiguous(f"it gives '{name}' twice")
    return [check_item(item) for it in each if it for item in listed_in(name, it[0])]


def _is_above(name: str, other: str) -> bool:
    return other.startswith(f"{name}.")


def _check_each_entry_has(name: str, own: list[Field], fields: list[Field]) -> None:
    def entries(among: list[Field]) -> set[Path]:
        return {it.path[: n + 1] for it in among for n, part in enumerate(it.path[:-1]) if isinstance(part, int)}

    if any(not name_of(entry) or _is_above(name_of(entry), name) for entry in entries(fields) - entries(own)):
        raise Ambiguous(f"an entry of its list has no '{name}'")


def _has_an_unknown_field(sent: Sent, pattern: ActionRequest) -> bool:
    """A form may differ from item to item, so from the page itself only a field that gives an order counts."""
    if pattern.other_fields is None:
        return False
    known = {*_wanted_anywhere(pattern), *dict(parameters_in(pattern.url)), *pattern.other_fields}
    return any(
        sent.may_be_forged or is_an_operation(it.name, it.value)
        for it in (*sent.query, *sent.body)
        if it.name not in known and it.value not in ("", "null", "[]") and not it.holds_json
        if not (is_paging(it.name) or is_changing(it.name.rpartition(".")[2], it.value, sent.request.sent_at))
    )


def _check_mutation(sent: Sent, wanted: Wanted) -> None:
    """Unless the pattern has the mutation's text, that could act on other items than its variables name."""
    own = {
        f"${name.split('.')[1]}"
        for name, values in wanted.items()
        if _is_above("variables", name) and ITEM in values[0]
    }
    for field in sent.by_loose_name.get("query", []) if "query" not in wanted else []:
        if graphql.is_a_mutation(field.value):
            if (arguments := graphql.arguments_of_the_only_field(field.value)) is None:
                raise Ambiguous("its mutation does several things")
            others = [name for name, value in arguments if names_an_id(name) and value not in own]
            if own and (
                not own <= set(re.findall(r"\$\w+", field.value.partition("{")[2])) or (others and sent.may_be_forged)
            ):
                raise Ambiguous("its mutation names another item than its variables")


def _wanted(fields: Iterable[Field]) -> Wanted:
    wanted, packed = defaultdict(list), set[str]()
    for field in fields:
        # A value that is given as text must be that text.
        if not any(name == field.name or _is_above(name, field.name) for name in packed):
            wanted[field.name].append(field.value)
        packed |= {field.name} if field.holds_json else set()
    return dict(wanted)


def _wanted_in_query(pattern: RequestPattern) -> Wanted:
    """The address's own match sees to values with a star in them."""
    pairs = [(name, value.removesuffix("*") if ITEM in value else value) for name, value in parameters_in(pattern.url)]
    return _wanted(field for name, value in pairs if "*" not in value for field in fields_in({name: value}))


def _wanted_anywhere(pattern: RequestPattern) -> Wanted:
    return _wanted_in_query(pattern) | _wanted(fields_in(pattern.body))
