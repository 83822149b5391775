"""The address of an item's page, or of a list, as it holds for any item. No I/O."""

import re
from collections.abc import Callable
from urllib.parse import quote, unquote

from deskhand_contracts.changing_values import is_changing
from deskhand_contracts.requests import is_secret
from deskhand_dhp.policy import ITEM
from deskhand_runner.digital_humans.drafts.examples import is_hidden

_PAGE_NUMBER = re.compile(r"(current_?)?paged?(_?(no|num|number|index))?|offset|start", re.IGNORECASE)


def template_of(url: str, item: str) -> str | None:
    """The address with `{item}` in place of the item, if it names that."""
    host, rest = re.findall(r"(\w+://[^/]*)?(.*)", url)[0]
    found = [*re.finditer(rf"(?<![A-Za-z0-9%]){re.escape(quote(item, safe='@:'))}(?![A-Za-z0-9])", rest)]
    return f"{host}{rest[: found[-1].start()]}{ITEM}{rest[found[-1].end() :]}" if found and not is_hidden(url) else None


def item_in(template: str, url: str) -> str | None:
    found = re.fullmatch("([^/?&#]+)".join(map(re.escape, template.split(ITEM))), url)
    return unquote(found[1]) if found and ITEM in template else None


def first_page_of(url: str) -> str:
    """Also without its tokens."""
    return _keeping(url, lambda name, value: not (_PAGE_NUMBER.fullmatch(name) and value.isdecimal()))


def without_values(url: str, is_unwanted: Callable[[str], bool]) -> str:
    return _keeping(url, lambda _, value: not is_unwanted(value.replace("+", " ")))


def own_page_of(url: str, item: str) -> str | None:
    """With `{item}` in it, and without what a list has added to lead back to itself."""
    if template := template_of(_keeping(url, lambda *_: False), item):
        return template
    return template_of(first_page_of(url), item)


def _keeping(url: str, is_kept: Callable[[str, str], bool]) -> str:
    """An address after # is a route of its own, and anything else there only a place in the page."""
    address, mark, route = url.partition("#")
    base, _, query = address.partition("?")
    pairs = [(pair, *map(unquote, pair.partition("=")[::2])) for pair in query.split("&") if pair]
    kept = [pair for pair, name, value in pairs if is_kept(name, value) and not _is_a_token(name, value)]
    rest = mark + _keeping(route, is_kept) if route[:1] in ("/", "!") else ""
    return re.sub(r";[^/]*", "", base) + ("?" if kept else "") + "&".join(kept) + rest


def _is_a_token(name: str, value: str) -> bool:
    return is_secret(name) or is_hidden(value) or is_changing(name, value, None)
