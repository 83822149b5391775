"""A list of items in a JSON answer, and the address of its next page."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import urljoin

import httpx
from playwright.async_api import Error, Response
from pydantic import BaseModel, JsonValue

from deskhand_browser.chromium.loading import Load
from deskhand_browser.commands.context import CommandFailed
from deskhand_browser.commands.scripts import MAX_RESULT_CHARACTERS
from deskhand_browser.network.rejections import rejection_in_json
from deskhand_contracts.common import MAX_DEPTH, depth_of

_SOURCE = "json="
_IDS = ("id", "key", "number", "uuid", "no", "code")
_LINKS = ("html_url", "web_url", "url", "link", "href")
_HOLDS_ITEMS = re.compile("items|records|results?|rows|list|data|content|values?|entries")
_NEXT = re.compile(r"(@odata\.)?next([_-]?(page)?[_-]?(url|link)?)?", re.IGNORECASE)
_PAGE = re.compile(r"(current[_-]?)?page([_-]?(no|num|number|index))?|current", re.IGNORECASE)
_TOTAL = re.compile(r"total([_-]?(count|items|elements|records))?|count", re.IGNORECASE)


class ListedRow(BaseModel):
    id: str
    text: str
    links: list[str] = []
    offers: bool = False
    """One of the controls that were asked for."""
    may_offer: bool = False
    """A control of the same kind, which could be that one under a new name."""


async def json_in(response: Response | None) -> JsonValue:
    with suppress(Error, ValueError, RecursionError):
        if response and "html" not in response.headers.get("content-type", ""):
            data: JsonValue = json.loads((await response.body())[:MAX_RESULT_CHARACTERS])
            return data if depth_of(data) < MAX_DEPTH else None
    return None


def rows_in(data: JsonValue, sources: list[str], example: str | None, url: str) -> tuple[str | None, list[ListedRow]]:
    if rejected := rejection_in_json(data):
        raise CommandFailed(f"The site answered with an error: {rejected.words[:300]}")
    wanted = [it.removeprefix(_SOURCE).rpartition("[].") for it in sources if it.startswith(_SOURCE)]
    lists, paths = dict(_lists_in(data)), [path for path, _, _ in wanted if path]
    if not (fitting := [path for path in lists if not paths or path in paths]):
        raise CommandFailed("The JSON has no list of items.")
    path = max(fitting, key=lambda it: (bool(_HOLDS_ITEMS.fullmatch(it.rpartition(".")[2])), len(lists[it])))
    if not (entries := lists[path]):
        return None, []
    field = _id_field(entries, [field for _, _, field in wanted], example)
    return f"{_SOURCE}{path}[].{field}" if path else _SOURCE + field, [
        ListedRow(
            id=str(entry[field]),
            text="\n".join(f"{name}:\t{value}" for name, value in _leaves(entry)),
            links=[urljoin(url, entry[name]) for name in _LINKS if isinstance(entry.get(name), str)],
        )
        for entry in entries
    ]


def next_page(data: JsonValue, load: Load, read: int) -> str | None:
    """`read` is how many items the pages so far have had."""
    if load.response is None:
        return None
    url, links = (
        httpx.URL(load.response.url),
        httpx.Response(200, headers={"link": load.response.headers.get("link", "")}).links,
    )
    facts = dict(_leaves(data, into_lists=False))
    named = (
        value for name, value in facts.items() if _NEXT.fullmatch(name.removesuffix(".href").rpartition("links.")[2])
    )
    if address := links.get("next", {}).get("url") or next((it for it in named if re.search("[/?]", str(it))), None):
        return str(url.join(address))
    facts = {name.rpartition(".")[2]: value for name, value in facts.items()}
    total = max((value for name, value in facts.items() if _TOTAL.fullmatch(name) and type(value) is int), default=0)
    if total <= read and True not in (facts.get("has_more"), facts.get("hasMore")):
        return None
    for name, value in (*url.params.items(), *facts.items()):
        if _PAGE.fullmatch(name) and str(value).isdecimal():
            return str(url.copy_set_param(name, int(value) + 1))
    if "offset" in url.params or "offset" in facts:
        return str(url.copy_set_param("offset", read))
    raise CommandFailed(
        "The JSON says that it has more items, but not where. Put its `page` or `offset` in the address."
    )


def _lists_in(value: JsonValue, path: str = "") -> Iterator[tuple[str, list[dict[str, Any]]]]:
    if isinstance(value, list) and all(isinstance(entry, dict) for entry in value):
        yield path, [entry for entry in value if isinstance(entry, dict)]
    for name, inner in value.items() if isinstance(value, dict) else []:
        yield from _lists_in(inner, f"{path}.{name}".lstrip("."))


def _id_field(entries: list[dict[str, Any]], wanted: list[str], example: str | None) -> str:
    def tells_them_apart(name: str) -> bool:
        values = [entry.get(name) for entry in entries]
        return all(type(it) in (str, int) for it in values) and len(set(values)) == len(values)

    usable = [name for name in entries[0] if tells_them_apart(name)]
    like_ids = [name for name in _IDS if name in usable] or [it for it in usable if re.search(r"(_id|Id|ID)$", it)]
    if example is not None:  # A system may give an item two numbers, and the lesson needs the one that it saw.
        with_it = [name for name in (*like_ids, *usable) if any(str(entry[name]) == example for entry in entries)]
        like_ids = with_it or (like_ids if len(like_ids) == 1 else [])
    if fields := [name for name in wanted if name in usable] if wanted else like_ids:
        return fields[0]
    raise CommandFailed("It is not clear which field of the JSON's entries is their id.")


def _leaves(value: Any, path: str = "", *, into_lists: bool = True) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _leaves(inner, f"{path}.{name}".lstrip("."), into_lists=into_lists)
    elif isinstance(value, list):
        for inner in value if into_lists else []:
            yield from _leaves(inner, path)
    elif value not in (None, ""):
        yield path, value
