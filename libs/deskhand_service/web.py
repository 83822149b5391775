"""Plain HTTP to the outside: under the destination rules, or to an address that the owner gave."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

import httpx

from deskhand_contracts.browser import Destinations
from deskhand_dhp.policy import origin_of
from deskhand_service.outbound import Closed, Outbound, place_of, proxy_for, trusted
from deskhand_service.settings import Settings

MAX_FETCHED_BYTES = 5 * 1024 * 1024
MAX_REDIRECTS = 10
FETCH_SECONDS = 30

_USER_AGENT = "Mozilla/5.0 (compatible; Deskhand)"


class FetchFailed(Exception):
    def __init__(self, message: str, blocked: str | None = None) -> None:
        super().__init__(message)
        self.blocked = blocked
        """The origin that the rules forbade."""


class Fetched(NamedTuple):
    url: str
    response: httpx.Response
    data: bytes


def transport_to(url: str, settings: Settings) -> httpx.AsyncHTTPTransport:
    """Through the company's proxy, and trusting its certificates."""
    return httpx.AsyncHTTPTransport(verify=trusted(settings.ca_file), proxy=proxy_for(place_of(url)[0], settings))


async def fetch(settings: Settings, url: str, rules: Destinations, headers: Mapping[str, str] | None = None) -> Fetched:
    """A GET with no cookies. Each redirect is checked as the first address is."""
    try:
        async with asyncio.timeout(FETCH_SECONDS):
            target = httpx.URL(url.strip())
            for _ in range(MAX_REDIRECTS):
                fetched = await _one(settings, target, rules, {"User-Agent": _USER_AGENT, **(headers or {})})
                if not fetched.response.has_redirect_location:
                    return fetched
                target = target.join(fetched.response.headers["Location"])
    except (TimeoutError, httpx.TimeoutException):
        raise FetchFailed(f"There was no whole answer within {FETCH_SECONDS} s.") from None
    except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError, OverflowError) as error:
        raise FetchFailed(f"It cannot be reached: {error or type(error).__name__}") from None
    raise FetchFailed("It redirects in a circle.")


async def _one(settings: Settings, url: httpx.URL, rules: Destinations, headers: dict[str, str]) -> Fetched:
    if url.scheme not in ("http", "https") or not url.host:
        raise FetchFailed("Give an address that starts with http:// or https://")
    origin = origin_of(str(url))
    place = place_of(origin)
    try:
        addresses = await Outbound(settings).checked_addresses(place, rules)
    except Closed as why:
        raise FetchFailed(f"{origin} is blocked: {why}.", origin) from None
    *first, last = [place[0]] if proxy_for(place[0], settings) else map(str, addresses)
    async with httpx.AsyncClient(transport=transport_to(origin, settings)) as http:
        for host in first:
            with suppress(httpx.ConnectError, httpx.ConnectTimeout):
                return await _get(http, url, host, headers, httpx.Timeout(None, connect=2))
        return await _get(http, url, last, headers, httpx.Timeout(None))


async def _get(
    http: httpx.AsyncClient, url: httpx.URL, host: str, headers: dict[str, str], wait: httpx.Timeout
) -> Fetched:
    named = {"Host": url.netloc.decode(), **headers}
    extensions = {"sni_hostname": url.raw_host.decode()}
    async with http.stream(
        "GET", url.copy_with(host=host), headers=named, extensions=extensions, timeout=wait
    ) as response:
        if (data := await read_at_most(response, MAX_FETCHED_BYTES)) is None:
            raise FetchFailed(f"It is larger than {MAX_FETCHED_BYTES >> 20} MB.")
        return Fetched(str(url), response, data)


async def read_at_most(response: httpx.Response, most: int) -> bytes | None:
    """None if it is larger. So is what was compressed twice, since its first chunk could fill the memory."""
    if len(response.headers.get_list("Content-Encoding", split_commas=True)) > 1:
        return None
    data = bytearray()
    async for chunk in response.aiter_bytes():
        data += chunk
        if len(data) > most:
            return None
    return bytes(data)
