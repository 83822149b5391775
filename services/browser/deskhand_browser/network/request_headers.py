"""The headers that Chromium would have sent with a write. No I/O.

DevTools pauses a request before Chromium has added its fetch metadata, and many sites refuse a write without that.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import urlsplit

from publicsuffixlist import PublicSuffixList

_RELATIONS = ("same-origin", "same-site", "cross-site")
_SIMPLE_CONTENT_TYPES = ("", "application/x-www-form-urlencoded", "multipart/form-data", "text/plain")


@dataclass(frozen=True)
class Source:
    """Where a request comes from."""

    origins: frozenset[str]
    """That of the page which made it or, where that is not known, of each that may have."""
    urls: tuple[str, ...]
    """Each address that it has been sent to, through redirects, with the present one."""
    destination: str
    """For a form, the kind of element that shows the answer: document, iframe or frame. Otherwise "empty"."""
    is_beacon: bool
    is_third_party: bool
    """Whether its first address is of another site than the tab's."""
    by_user: bool
    script_headers: Mapping[str, str]
    """As the page's script gave them, with one character for each byte."""


def headers_for(shown: Mapping[str, str], source: Source) -> dict[str, bytes]:
    headers = {name: value.encode() for name, value in shown.items()}
    # A paused request lacks each byte of a header that is not UTF-8.
    for name, value in source.script_headers.items():
        if name in headers and not value.isascii() and max(value) <= "\xff":
            headers[name] = value.encode("latin-1")
    added = {} if source.destination == "empty" else {"Cache-Control": "max-age=0"}
    if is_trustworthy(source.urls[-1]):
        added |= _fetch_metadata({name.lower(): value for name, value in shown.items()}, source)
    present = {name.lower() for name in headers}
    return headers | {name: value.encode() for name, value in added.items() if name.lower() not in present}


def is_trustworthy(url: str) -> bool:
    """Chromium keeps some headers for HTTPS and for this machine."""
    host = (urlsplit(url).hostname or "").rstrip(".")
    address = _ip_address(host)
    return url.startswith("https:") or (address.is_loopback if address else f".{host}".endswith(".localhost"))


def _fetch_metadata(shown: Mapping[str, str], source: Source) -> dict[str, str]:
    relation = _furthest_relation(source.origins, source.urls)
    metadata = {"Sec-Fetch-Site": relation}
    # Whether a fetch may carry cookies to another origin shows only if it has some.
    is_fetch = source.destination == "empty" and not source.is_beacon
    has_credentials = not is_fetch or relation == "same-origin" or "cookie" in shown
    if has_credentials and source.is_third_party and source.destination != "document":
        metadata["Sec-Fetch-Storage-Access"] = "active"
    if source.destination != "empty":
        metadata["Sec-Fetch-Mode"] = "navigate"
        if source.by_user:
            metadata["Sec-Fetch-User"] = "?1"
    else:
        # DevTools does not show the `mode` that a script gave to fetch, so that is taken to be the default.
        is_simple = shown.get("content-type", "").partition(";")[0].strip().lower() in _SIMPLE_CONTENT_TYPES
        metadata["Sec-Fetch-Mode"] = "no-cors" if source.is_beacon and is_simple else "cors"
    return metadata | {"Sec-Fetch-Dest": source.destination}


def _furthest_relation(origins: Iterable[str], urls: Iterable[str]) -> str:
    """Sites rely on this against forged requests, so in doubt it is the less trusted."""
    relations = (relation(origin, url) for origin in origins for url in urls)
    return max(relations, key=_RELATIONS.index, default="cross-site")


def relation(origin: str, url: str) -> str:
    one, other = urlsplit(origin), urlsplit(url)
    if one.scheme != other.scheme or not one.hostname or not other.hostname:
        return "cross-site"
    if (one.hostname, one.port) == (other.hostname, other.port):
        return "same-origin"
    return "same-site" if _site_of(one.hostname) == _site_of(other.hostname) else "cross-site"


def _site_of(host: str) -> str:
    return host if _ip_address(host) else _public_suffixes().privatesuffix(host) or host


def _ip_address(host: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(host)
    except ValueError:
        return None


@cache
def _public_suffixes() -> PublicSuffixList:
    return PublicSuffixList()
