"""The one way out to web systems. It checks the address that it then connects to."""

import asyncio
import base64
import socket
import ssl
from contextlib import suppress
from functools import cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from pathlib import Path
from urllib.parse import unquote, urlsplit

import certifi

from deskhand_contracts.browser import Destinations
from deskhand_service.settings import Settings

Address = IPv4Address | IPv6Address
TeamContext = tuple[str, int]
Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]

CONNECT_SECONDS = 15
ANY_PORT = 0

_NAT64 = ip_network("64:ff9b::/96")


class Closed(Exception):
    """The rules forbid this destination."""


class AlwaysClosed(Closed):
    """No owner can open it."""


def place_of(url: str) -> TeamContext:
    address = urlsplit(url)
    default = 443 if address.scheme in ("https", "wss") else 80
    return (address.hostname or "").rstrip("."), default if address.port is None else address.port


def host_and_port(place: TeamContext) -> str:
    return f"[{place[0]}]:{place[1]}" if ":" in place[0] else f"{place[0]}:{place[1]}"


def check_name(place: TeamContext, rules: Destinations) -> None:
    """Comes before the name is looked up, since a lookup can itself carry data out."""
    if rules.only is not None and place not in map(place_of, rules.only):
        raise Closed("it is not among the allowed origins")


def check_address(place: TeamContext, address: Address, rules: Destinations) -> None:
    address = _embedded(address)
    if (address.is_global and not address.is_multicast) or place in map(place_of, rules.named_by_owner):
        return
    # Link-local addresses serve cloud machines their credentials, so a package's word is not enough.
    if address.is_link_local or not {place, (place[0], ANY_PORT)} & set(map(place_of, rules.named)):
        raise Closed("it is a private address that no login and no owner has named")


def is_named(url: str, rules: Destinations) -> bool:
    """A saved login's host stands for its subdomains too, as its cookies may."""
    place = place_of(url)
    return any(
        named == place or (named[1] == ANY_PORT and f".{place[0]}".endswith(f".{named[0]}"))
        for named in map(place_of, rules.named + rules.named_by_owner)
    )


@cache
def trusted(ca_file: Path | None) -> ssl.SSLContext:
    return new_tls_context(ca_file)


def new_tls_context(ca_file: Path | None) -> ssl.SSLContext:
    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())
    if ca_file:
        context.load_verify_locations(ca_file)
    return context


def proxy_for(host: str, settings: Settings) -> str | None:
    direct = [name.strip().lstrip("*.").lower() for name in settings.no_proxy.split(",")]
    return None if any(f".{host}".endswith(f".{name}") for name in direct if name) else settings.proxy


class Outbound:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        urls = (settings.url, settings.runner_url, settings.browser_url, settings.scheduler_url, settings.registry_url)
        self._own = {
            place_of(url) for url in (*urls, settings.public_url, settings.live_url, settings.hooks_url) if url
        }

    async def connect(self, place: TeamContext, rules: Destinations, *, tunnel: bool) -> Streams:
        """Raises Closed or OSError. Without `tunnel`, the streams may lead to the company's proxy itself."""
        async with asyncio.timeout(CONNECT_SECONDS):
            addresses = await self.checked_addresses(place, rules)
            if proxy := proxy_for(place[0], self.settings):
                return await _through(proxy, place, tunnel)
            for address in addresses[:-1]:
                with suppress(OSError):
                    return await asyncio.wait_for(asyncio.open_connection(str(address), place[1]), 2)
            return await asyncio.open_connection(str(addresses[-1]), place[1])

    async def checked_addresses(self, place: TeamContext, rules: Destinations) -> list[Address]:
        """Connect to one of these, and never to the name, which may by then lead elsewhere."""
        check_name(place, rules)
        try:
            addresses = await _look_up(*place)
        except OSError:
            if not proxy_for(place[0], self.settings):
                raise
            addresses = []  # Behind a proxy, outside names often do not resolve.
        await self._check_not_ours(place, addresses)
        for address in addresses:
            check_address(place, address, rules)
        return addresses

    async def _check_not_ours(self, place: TeamContext, addresses: list[Address]) -> None:
        hosts = [host for host, port in self._own if port == place[1]]
        if not hosts and place[1] not in self.settings.listening_on:
            return
        ours: list[Address] = []
        for host in hosts:
            with suppress(OSError):
                ours += await _look_up(host, place[1])
        is_served_here = place[1] in self.settings.listening_on or any(map(_is_this_machine, ours))
        if place in self._own or any(a in ours or (is_served_here and _is_this_machine(a)) for a in addresses):
            raise AlwaysClosed("it is Deskhand itself")


def proxy_authorization(proxy: str) -> str:
    """A header line, or nothing."""
    address = urlsplit(proxy)
    credentials = base64.b64encode(unquote(f"{address.username}:{address.password or ''}").encode()).decode()
    return f"Proxy-Authorization: Basic {credentials}\r\n" if address.username else ""


async def _through(proxy: str, place: TeamContext, tunnel: bool) -> Streams:
    reader, writer = await asyncio.open_connection(*place_of(proxy))
    if tunnel:
        target = host_and_port(place)
        writer.write(f"CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n{proxy_authorization(proxy)}\r\n".encode())
        try:
            status = (await reader.readuntil(b"\r\n\r\n")).partition(b"\r\n")[0].decode("latin-1")
            if status.split()[1:2] != ["200"]:
                raise OSError(f"the proxy answered {status[:100]}")
        except BaseException:
            writer.close()
            raise
    return reader, writer


async def _look_up(host: str, port: int) -> list[Address]:
    try:
        found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except UnicodeError:
        raise OSError("it is not a host name") from None
    return list(dict.fromkeys(_embedded(ip_address(entry[4][0]), mapped_only=True) for entry in found))


def _embedded(address: Address, *, mapped_only: bool = False) -> Address:
    """An IPv6 address may be another way to write an IPv4 one."""
    if isinstance(address, IPv4Address) or mapped_only:
        return getattr(address, "ipv4_mapped", None) or address
    translated = IPv4Address(address.packed[-4:]) if address in _NAT64 else None
    return address.ipv4_mapped or address.sixtofour or translated or address


def _is_this_machine(address: Address) -> bool:
    try:
        with socket.socket(socket.AF_INET if address.version == 4 else socket.AF_INET6) as probe:
            probe.bind((str(address), 0))
    except OSError:
        return False
    return True
