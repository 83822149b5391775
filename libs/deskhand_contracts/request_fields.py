"""A request's fields as one flat list, whether they came in a query, a form, multipart or JSON. No I/O."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

from deskhand_contracts.common import MAX_DEPTH
from deskhand_contracts.links import OPERATION, has_an_order, words_in
from deskhand_contracts.requests import WebRequest
from deskhand_dhp.fields import as_written

Path = tuple[str | int, ...]

_NAMES_AN_ID = re.compile(
    r"(^|[_\W])(ids?|key|no|number|uid|uuid|slug|pk)\W*$|[a-z](Ids?|IDs?|Key|No|Number)$", re.ASCII
)
_DECIDES = {"status", "state", "decision", "verdict", "result", "outcome", "choice", "event", "transition", "approved"}
_DECIDES_BY_ID = {"status", "state", "transition", "decision"}
_FLAGS = {"0", "1", "true", "false", "yes", "no", "on", "off"}


class Field(NamedTuple):
    path: Path
    """`items[0][id]` in a form and `{"items": [{"id": …}]}` in JSON both have ("items", 0, "id")."""
    value: str
    holds_json: bool = False
    """The fields of that JSON follow it."""

    @property
    def name(self) -> str:
        return name_of(self.path)


class _Pairs(list[tuple[str, Any]]):
    """A JSON object in which a key that is given twice stays twice."""


def name_of(path: Path) -> str:
    return ".".join(part for part in path if isinstance(part, str))


def query_fields(url: str) -> list[Field]:
    query = url.partition("#")[0].partition("?")[2]
    return fields_in(_Pairs(parse_qsl(query, keep_blank_values=True, errors="backslashreplace")))


def body_fields(request: WebRequest) -> list[Field]:
    is_multipart = request.content_type.lower().startswith("multipart/")
    text = "" if is_multipart else request.body.decode(errors="replace")
    if re.match(r"\w+\[[^=&\s]*=", text):  # A form that a script wrote, with its brackets unescaped.
        return query_fields(f"?{text.replace('#', '%23')}")
    parsed = _json_in(text)
    return fields_in(_Pairs(request.fields or []) if parsed is None else parsed)


def fields_in(value: object) -> list[Field]:
    return list(_fields((), value))


def as_json(fields: list[Field]) -> dict[str, Any]:
    """One that has the same fields, although not the same lists."""
    values: dict[str, list[str]] = {}
    for field in fields:
        values.setdefault(field.name, []).append(field.value)
    return {name: each[0] if len(each) == 1 else each for name, each in values.items()}


def names_an_id(name: str) -> bool:
    return bool(_NAMES_AN_ID.search(name) or re.search(r"(^|[_\W])IDS?$", name))


def listed_in(name: str, value: str) -> list[str]:
    """Only a field whose name says so may hold a list in one value."""
    if not {"ids", "list", "selected", "checked", "items", "keys"}.intersection(
        words_in(name.replace("IDs", "Ids"))[-1:]
    ):
        return [value]
    return [it.strip().strip('"') for it in value.removeprefix("[").removesuffix("]").split(",")]


def is_an_operation(name: str, value: str) -> bool:
    """Whether the field says what is done, and not to what: `action=close`, `status=2` or `spam=1`."""
    last = name.rpartition(".")[2]
    if value and words_in(name)[-1:] in (["id"], ["code"]) and _DECIDES_BY_ID.intersection(words_in(name)[-2:-1]):
        return True
    if not value or len(value) > 60 or names_an_id(last):
        return False
    if OPERATION.fullmatch(last) or _DECIDES.intersection(words_in(last)[-1:]):
        return True
    if value.lower() in _FLAGS:
        is_a_verb = len(words_in(last)) == 1 and has_an_order(words_in(last))
        return is_a_verb and not (last == "post" and value.isdigit())  # A post is also a thing, with a number.
    return len(words_in(value)) <= 3 and "/" not in value and has_an_order(words_in(value))


def _fields(path: Path, value: object) -> Iterator[Field]:
    if len(path) > 2 * MAX_DEPTH:
        yield Field(path, "")
    elif isinstance(value, dict | _Pairs):
        for name, inner in value.items() if isinstance(value, dict) else value:
            yield from _fields((*path, *_parts_of(name)), inner)
    elif isinstance(value, list) and value:
        for index, inner in enumerate(value):
            yield from _fields((*path, index), inner)
    elif isinstance(value, str):
        packed = _json_in(value) if "{" in value else None
        yield Field(path, value, holds_json=packed is not None)
        yield from _fields(path, packed) if packed else ()
    else:
        yield Field(path, json.dumps(value) if value in (None, []) else as_written(value))


def _parts_of(name: str) -> list[str | int]:
    if not re.fullmatch(r"[^\[\]]+(\[[^\[\]]*\])+", name):
        return [name]
    first, *rest = name.replace("]", "").split("[")
    return [first, *(int(part) if re.fullmatch(r"[0-9]{1,9}", part) else part for part in rest if part)]


def _json_in(text: str) -> list[Any] | None:
    if text.lstrip()[:1] in ("{", "["):
        with suppress(ValueError, RecursionError):
            parsed: list[Any] = json.loads(text, object_pairs_hook=_Pairs)
            return parsed
    return None
