"""Finds the sites and the addresses that a text names. No I/O."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from pydantic import JsonValue

from deskhand_dhp.package import Package
from deskhand_service.sites import site_name

_ORIGIN = re.compile(r"https?://(?:\[[0-9a-f:.]+\]|[a-z0-9_.-]*[a-z0-9])(?::[0-9]+)?", re.IGNORECASE)
# Only endings that are seldom a field's name: `item.id` and `user.name` are domains that anybody can buy.
_BARE_HOST = re.compile(
    r"(?<![\w./@-])(?:[a-z0-9-]{1,63}\.){1,5}(?:com|net|org|cn|io|gov|edu)(?![\w(-]|\.[a-z0-9])",
    re.IGNORECASE | re.ASCII,
)
_ADDRESS = re.compile(r"https?://[^\s<>\"`]+", re.IGNORECASE)


def sites_in(text: str) -> set[str]:
    urls = [*_ORIGIN.findall(text), *(f"https://{host}" for host in _BARE_HOST.findall(text))]
    return {site for url in urls if (site := site_name(url))}


def sites_of_package(package: Package) -> set[str]:
    """Of its spec only the instructions count. Its repository and its author's page are no places of work."""
    files = [
        data.decode(errors="replace") for name, data in package.files.items() if name.endswith((".js", "SKILL.md"))
    ]
    return sites_in("\n".join([package.spec.system_prompt or "", *files]))


def addresses_in(text: str) -> Iterator[str]:
    """Where one ends cannot be told in prose or Markdown, so each likely end is given."""
    for run in _ADDRESS.findall(text):
        for address in (run, *re.split(r"\]\(", run)):
            ends = {address, address.rstrip(".,;:!?'"), address.partition(")")[0], address.rpartition(")")[0]}
            yield from filter(None, ends)


def destinations_of(url: str) -> list[str]:
    """Each place that an address may lead to, and none for a text that is no address.

    Chromium takes a backslash for a slash and httpx does not, and many sites redirect to an address in their query.
    """
    url = url.strip()
    if site_name(url) is None and site_name(url.replace("\\", "/")) is None:
        return []
    _, _, query = url.partition("?")
    return [url, url.replace("\\", "/"), *_ORIGIN.findall(unquote(unquote(query)))]


def texts_in(value: JsonValue) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from texts_in(item)
