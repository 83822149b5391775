"""A spec's `filters`: which events are worth a run."""

import json
import operator
import re
from collections.abc import Iterable
from typing import Literal, Self

from pydantic import JsonValue, model_validator
from pydantic_core import from_json

from deskhand_dhp.fields import FilledText, Section, as_written
from deskhand_dhp.patterns import compiled
from deskhand_sentences.catalogue import Say

SECONDS_A_MATCH = 0.2

_ORDERS = {"gt": operator.gt, "lt": operator.lt, "gte": operator.ge, "lte": operator.le}


class Filter(Section):
    field: FilledText
    op: Literal["eq", "neq", "contains", "matches", "gt", "lt", "gte", "lte"]
    value: JsonValue = None

    @model_validator(mode="after")
    def _can_be_matched(self) -> Self:
        if self.op == "matches":
            compiled(_text(self.value))
        return self

    def __str__(self) -> str:
        return f"{self.field} {self.op} {json.dumps(self.value, ensure_ascii=False)}"

    def holds_for(self, found: JsonValue) -> bool:
        """A number equals its digits, since a sender may quote one and an author may not."""
        match self.op:
            case "eq" | "neq":
                return _is_same(found, self.value) == (self.op == "eq")
            case "contains" if isinstance(found, list):
                return any(_is_same(item, self.value) for item in found)
            case _ if found is None or isinstance(found, dict | list):
                return False
            case "contains":
                return _text(self.value) in _text(found)
            case "matches":
                return bool(compiled(_text(self.value)).search(_text(found), timeout=SECONDS_A_MATCH, concurrent=True))
        try:
            return bool(_ORDERS[self.op](float(_text(found)), float(_text(self.value))))
        except ValueError:  # Dates, when written year first, are in order as text.
            return isinstance(found, str) and isinstance(self.value, str) and _ORDERS[self.op](found, self.value)


def read_filter(line: str) -> Filter:
    """The reverse of `str`. A value needs quotes only if it would otherwise be read as JSON."""
    if not (match := re.fullmatch(r"\s*(\S+)\s+(eq|neq|contains|matches|gte?|lte?)\s+(.*\S)\s*", line)):
        raise ValueError(f"'{line}' is not a filter. Write a field, an operator and a value: payload.action eq opened")
    try:
        value = from_json(match[3], allow_inf_nan=False)
    except ValueError:
        value = re.sub(r"^'(.*)'$", r"\1", match[3])
    if isinstance(value, float) and str(value) != match[3]:  # Such as the version 1.10.
        value = match[3]
    if match[2] == "matches":
        compiled(_text(value))
    return Filter.model_validate({"field": match[1], "op": match[2], "value": value})


def objection(filters: Iterable[Filter], payload: JsonValue, **about: JsonValue) -> str | None:
    """Why the event is not wanted. None if every filter holds."""
    event: dict[str, JsonValue] = {"payload": payload, "body": payload, **about}
    for wanted in filters:
        found = _at(event, wanted.field)
        if found is None:  # Halo keeps a webhook's body one level down.
            found = _at(event, wanted.field.replace("payload.body", "payload", 1))
        if found is None and wanted.field not in event:  # People leave out the "payload.".
            found = _at(payload, wanted.field)
        try:
            if not wanted.holds_for(found):
                return Say.FILTERED_OUT(filter=wanted, found="absent" if found is None else _text(found)[:200])
        except TimeoutError:
            return f"The filter {wanted} took more than {SECONDS_A_MATCH} s, and counts as not holding."
    return None


def _at(value: JsonValue, field: str) -> JsonValue:
    for step in re.findall(r"[^.\[\]]+", field.strip()):
        if isinstance(value, list):
            is_index = step.isascii() and step.isdecimal() and len(step) < 10 and int(step) < len(value)
            value = value[int(step)] if is_index else len(value) if step == "length" else None
        else:
            value = value.get(step) if isinstance(value, dict) else None
    return value


def _text(value: JsonValue) -> str:
    written = as_written(value)
    return written if isinstance(written, str) else json.dumps(value, ensure_ascii=False)


def _is_same(one: JsonValue, other: JsonValue) -> bool:
    if isinstance(one, str | bool) or isinstance(other, str | bool):
        return None not in (one, other) and _text(one) == _text(other)
    return one == other
