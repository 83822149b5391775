"""One request that was seen, and which of its values could be its item. No I/O."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple
from urllib.parse import parse_qsl, unquote

from deskhand_contracts.ambiguity import METHODS, Ambiguous, check_item
from deskhand_contracts.changing_values import is_changing
from deskhand_contracts.links import OPERATION, has_an_order, words_in
from deskhand_contracts.redaction import HIDDEN
from deskhand_contracts.request_fields import fields_in, is_an_operation, listed_in, names_an_id
from deskhand_contracts.requests import is_paging, is_secret, tokens_in
from deskhand_contracts.writes import JournalEntry, StepDetails
from deskhand_dhp.policy import ITEM

# What these name is something about an item, or about the page, and never the item itself.
_MEASURES = {
    *("version", "rev", "revision", "etag", "time", "date", "at", "total", "count", "amount", "sum", "price", "cost"),
    *("qty", "quantity", "index", "position", "step", "seq", "days", "hours", "referer", "redirect", "next", "return"),
}
_DATE = re.compile(r"\d{4}-\d\d-\d\d.*|\d\d?:\d\d.*")
_OF_THE_CALL = re.compile(r"jsonrpc|(.*\.)?(operation|client\w*|correlation|mutation)_?id", re.IGNORECASE)
# As in Claims(12), 12:approve and task-finish-12.html. T-12 and 12-printer-jams are ids as they stand.
_IN_A_SEGMENT = re.compile(r"([A-Za-z_-]*[a-z]{2}[-_(]'?)?(?P<id>\d+)('?\)|[:.][A-Za-z]+)?")
_IN_A_ROUTE = re.compile(r"/(.*/)?(?P<id>\d+)(/[A-Za-z_/-]*)?")
_IN_GRAPHQL = re.compile(r'[iI][dD]\s*:\s*"?(?P<id>[\w=-]*\d[\w=-]*)')


class Place(NamedTuple):
    part: Literal["path", "query", "body"]
    name: str
    """In the path, the number of the segment."""


@dataclass(frozen=True)
class Example:
    entry: JournalEntry

    @cached_property
    def step(self) -> StepDetails:
        return self.entry.step or StepDetails(id=self.entry.call_id, page="")

    @cached_property
    def segments(self) -> list[str]:
        """The scheme and the host are the first three. A session's id after a semicolon is left out."""
        return re.split(r"[?#;]", self.entry.url)[0].split("/")

    @cached_property
    def values(self) -> dict[Place, list[str]]:
        """Less its tokens and clocks."""
        found = {Place("path", str(n)): [unquote(it)] for n, it in enumerate(self.segments) if n > 2 and it}
        for name, value in parse_qsl(self.entry.url.partition("#")[0].partition("?")[2], keep_blank_values=True):
            found.setdefault(Place("query", name), []).append(value)
        for name, each in (self.entry.fields or {}).items():
            found[Place("body", name)] = [each] if isinstance(each, str) else each
        if Place("body", "jsonrpc") in found:
            found.pop(Place("body", "id"), None)
        return {at: each for at, each in found.items() if not is_changing(at.name.rpartition(".")[2], each[0], None)}

    @cached_property
    def operations(self) -> dict[Place, str]:
        """The fields that say what it does."""
        found = {at: each[0] for at, each in self._plain_values() if at.part != "path" and self._orders(at, each)}
        return {at: template_of(at, it) if at == _GRAPHQL and _id_inside(at, it) else it for at, it in found.items()}

    @cached_property
    def ids(self) -> dict[Place, list[str]]:
        """All that is shaped like an id."""
        return {at: found for at, each in self._plain_values() if (found := self._ids_at(at, each))}

    @cached_property
    def numbered(self) -> list[Place]:
        return [at for at, each in self.ids.items() if re.search(r"\d", each[0])]

    @cached_property
    def candidates(self) -> dict[Place, list[str]]:
        """The places that could hold its item, each with the ids there."""
        ids, numbered = self.ids, {*self.numbered}
        shown = {at for at in ids if self.shows(at)}
        named = {at for at in ids if at.part != "path" and names_an_id(at.name)}
        ticked = {at for at, each in ids.items() if {*each} == self.step.titles.keys()}
        places = named | (ticked or numbered & shown)
        if numbered & shown:  # A slug only repeats the title.
            places -= {at for at in named - numbered if self._is_in_the_title(ids[at][0])}
        else:
            places |= numbered
        if not places:
            places = {at for at, each in ids.items() if self._is_in_the_title(each[0])}
        # A record's part may have an id of its own, which began as the record's.
        copies = {
            at for at in places for it in places if at.name.count(".") > it.name.count(".") > 0 and ids[at] == ids[it]
        }
        return {at: each for at, each in ids.items() if at in places - copies}

    def shows(self, at: Place) -> bool:
        """Whether the page had the ids that are there."""
        return all(tokens_in(id) <= {*self.step.shown} for value in self.values[at] for id in ids_in(at, value))

    def is_a_setting(self, at: Place) -> bool:
        """Whether it is a short value that nobody typed, and that the page did not give as the item's own."""
        each = self.values[at]
        is_short = len(each) == 1 and re.fullmatch(r"\d{1,3}|([^\W\d]|-){1,30}", each[0]) and each[0] != "null"
        is_the_items = (
            self._name_in_the_form(at) in self._editable or self._is_typed(each[0]) or self._is_in_the_title(each[0])
        )
        return bool(is_short) and not (is_the_items or _is_bookkeeping(at) or is_secret(at.name))

    @cached_property
    def _editable(self) -> set[str]:
        return {it.name for it in fields_in(dict.fromkeys(self.step.editable, ""))}

    def _name_in_the_form(self, at: Place) -> str:
        return "" if at.part == "path" else field_name(at)

    def _plain_values(self) -> Iterator[tuple[Place, list[str]]]:
        return ((at, each) for at, each in self.values.items() if not any(map(is_hidden, each)))

    def _orders(self, at: Place, each: list[str]) -> bool:
        name, value = field_name(at), each[0]
        if len(set(each)) > 1 or not value or self._is_typed(value):
            return False
        if name in ("query", "operationName", "extensions.persistedQuery.sha256Hash") and at.part == "body":
            return name != "query" or "{" in value
        is_the_buttons = at.name == self.step.button and not re.search(r"\d", value)
        if is_the_buttons or (name == "_method" and value.upper() in METHODS):
            return not names_an_id(name)
        # A form of the whole record also has its present status.
        is_untouched = name in self._editable and all(it.name != at.name for it in self.step.changes)
        is_an_order = OPERATION.fullmatch(name) or has_an_order(words_in(value))
        return (
            is_an_operation(name, value) and bool(is_an_order or not is_untouched) and not self._is_in_the_title(value)
        )

    def _ids_at(self, at: Place, each: list[str]) -> list[str]:
        if at == _GRAPHQL and ITEM in self.operations.get(at, ""):
            return ids_in(at, each[0])
        is_a_version = at.part == "path" and re.fullmatch(r"v\d[\d.]*", each[0])
        if at in self.operations or each == ["0"] or is_a_version or _OF_THE_CALL.fullmatch(at.name):
            return []
        is_ticked, is_named = each[-1] in self.step.titles, at.part != "path" and names_an_id(at.name)
        is_the_items_data = self._name_in_the_form(at) in self._editable or self._is_typed(each[0])
        if not (is_ticked or is_named) and (is_the_items_data or _is_bookkeeping(at)):
            return []
        with suppress(Ambiguous):
            ids = [check_item(id) for value in each for id in ids_in(at, value)]
            return [] if any(_DATE.fullmatch(id) or id.endswith("…") for id in ids) else ids
        return []

    def _is_typed(self, value: str) -> bool:
        return any(not it.is_choice and it.value[:100] == " ".join(value.split())[:100] for it in self.step.changes)

    def _is_in_the_title(self, value: str) -> bool:
        if not value.isascii():
            return value in self.step.title
        words = tokens_in(value.lower())
        return bool(words) and words <= tokens_in(self.step.title.lower()) and not has_an_order([*words])


_GRAPHQL = Place("body", "query")


def field_name(at: Place) -> str:
    """As patterns know it: `ids[]` is `ids`."""
    return fields_in({at.name: ""})[0].name


def ids_in(at: Place, value: str) -> list[str]:
    """A value may list several, or have one inside it."""
    if inside := _id_inside(at, value):
        return [inside["id"]]
    return [id for id in listed_in(at.name, value) if id]


def template_of(at: Place, value: str) -> str:
    inside = _id_inside(at, value)
    return f"{value[: inside.start('id')]}{ITEM}{value[inside.end('id') :]}" if inside else ITEM


def _id_inside(at: Place, value: str) -> re.Match[str] | None:
    if at == _GRAPHQL:
        found = [*_IN_GRAPHQL.finditer(value)]
        return found[0] if len(found) == 1 else None
    return (_IN_A_SEGMENT if at.part == "path" else _IN_A_ROUTE).fullmatch(value)


def is_hidden(value: str) -> bool:
    return HIDDEN in value or "{{secret." in value


def is_a_measure(name: str) -> bool:
    return is_paging(name) or bool(_MEASURES & {*words_in(name)[-1:]})


def _is_bookkeeping(at: Place) -> bool:
    last = at.name.rpartition(".")[2]
    return at.part != "path" and (last.startswith("_") or is_a_measure(last))
